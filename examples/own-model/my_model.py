from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

COMPLAINTS = {"not", "no", "problem", "bad", "poor", "disappointed"}


def predict(texts: list[str]) -> list[str]:
    return ["negative" if COMPLAINTS & set(text.split()) else "positive" for text in texts]


pipeline = make_pipeline(CountVectorizer(), MultinomialNB())
