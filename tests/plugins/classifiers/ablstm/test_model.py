"""The BiLSTM against torch's bidirectional one, and on a real corpus."""

import numpy as np
import torch

from harness_plugins.classifiers.ablstm.network import Network
from tests.helpers.classifiers import accuracy, fitted, toy


@torch.no_grad()
def test_padded_batches_equal_a_bidirectional_lstm_on_each_text():
    torch.manual_seed(0)
    network, plain = Network(5, 4, 3), torch.nn.LSTM(5, 4, bidirectional=True)
    backwards = {f"{k}_reverse": v for k, v in network.backwards.state_dict().items()}
    plain.load_state_dict(network.forwards.state_dict() | backwards)
    embedded, lengths = torch.randn(6, 3, 5), torch.tensor([2, 6, 1])
    scores, attention = network(embedded, lengths)
    for text, length in enumerate(lengths):
        states = sum(plain(embedded[:length, text])[0].chunk(2, dim=1))
        weights = (states.tanh() @ network.attention.weight[0]).softmax(dim=0)
        torch.testing.assert_close(attention[:length, text], weights)
        torch.testing.assert_close(scores[text], network.output((weights @ states).tanh()))


def test_long_texts_are_cut_and_counted():
    model = fitted("ablstm", toy(20), max_tokens=2, epochs=1)
    output = model.predict(["word1 word2", "word1 word2 cue0x0"])
    assert output.truncated.tolist() == [False, True]
    np.testing.assert_allclose(*output.probabilities, atol=1e-6)
    assert model.explain(["word1 word2 cue0x0"])[0].scores[2] == 0


def test_the_lstm_reaches_its_figure(corpus):
    splits = corpus("sst2").splits
    assert accuracy(fitted("ablstm", splits["train"], splits["dev"]), splits["test"]) >= 0.79
