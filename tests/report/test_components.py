from creditml.report.grids import light, matrix
from creditml.report.plot import Bar, Bars, Plot, number_axis, scatter


def test_bars_run_from_zero_to_either_side():
    chart = Bars("", "", [Bar("loss", -1, ""), Bar("gain", 3, "")])
    assert [chart.extent(bar) for bar in chart.bars] == [(0, 25), (25, 75)]


def test_a_matrix_is_darkest_at_its_largest_value():
    grid = matrix("", ["a", "b"], ["x", "y"], [[2000, 500], [None, 0]])
    assert [[(cell.text, cell.shade) for cell in row[1:]] for row in grid.rows] == [
        [("2,000", 1), ("500", 0.25)],
        [("", 0), ("0", 0)],
    ]


def test_a_blank_point_takes_its_label_with_it():
    axis, points = number_axis("", [0, 1], str), scatter("", "", [0, 1], [None, 1], ["a", "b"])
    assert Plot("", "", axis, axis, [points]).labelled(points) == [(Plot.right, Plot.top, "b")]


def test_lights_differ_without_colour():
    assert len({light(colour).text[0] for colour in ("green", "amber", "red", None)}) == 4
