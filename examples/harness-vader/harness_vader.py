from pydantic import Field

import harness


class VaderOptions(harness.Options):
    threshold: float = Field(0.0, description="A compound score above this is positive.")


class Vader(harness.Classifier[VaderOptions]):
    def predict(self, texts: list[str]) -> list[str]:
        from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

        score = SentimentIntensityAnalyzer().polarity_scores
        threshold = self.options.threshold
        return ["positive" if score(t)["compound"] > threshold else "negative" for t in texts]


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    traits = harness.Traits(
        trains=False, labels=("negative", "positive"), fingerprint="", libraries=("vaderSentiment",)
    )
    summary = "Hutto and Gilbert's sentiment lexicon and rules."
    return [harness.ClassifierPlugin("vader", summary, Vader, VaderOptions, traits)]


def kappa(true, predicted) -> float:
    chance = sum((true == label).mean() * (predicted == label).mean() for label in set(true))
    return ((true == predicted).mean() - chance) / (1 - chance)


@harness.hookimpl
def harness_metrics() -> list[harness.Metric]:
    return [harness.Metric("kappa", "Agreement beyond chance.", kappa, higher_is_better=True)]
