"""Stands for any outside system: it trains on the exported rows and writes its predictions."""

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

train = pd.read_parquet("splits/product_reviews/train.parquet")
test = pd.read_parquet("splits/product_reviews/test.parquet")
model = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(train["text"], train["label"])
test["prediction"] = model.predict(test["text"])
test[["id", "prediction"]].to_csv("theirs.csv", index=False)
