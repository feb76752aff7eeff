"""The one engine: split, prepare, tune, fit, calibrate, predict."""
