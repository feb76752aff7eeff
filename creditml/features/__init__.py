"""Fitted transforms: scaling, ranks, weight of evidence, imputation, categories and new terms."""

from creditml.features.transformers import (
    PCA,
    EvidenceEncoder,
    Imputer,
    MinMaxScaler,
    OneHotEncoder,
    OrderedEncoder,
    PolynomialFeatures,
    RankScaler,
    StandardScaler,
    WeightOfEvidence,
)

__all__ = [
    "PCA",
    "EvidenceEncoder",
    "Imputer",
    "MinMaxScaler",
    "OneHotEncoder",
    "OrderedEncoder",
    "PolynomialFeatures",
    "RankScaler",
    "StandardScaler",
    "WeightOfEvidence",
]
