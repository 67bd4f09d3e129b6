name: tutorial
seeds: [1]

corpora:
  mine:
    languages: en-de
    tokeniser: reversible
    train: {source: train.en, target: train.de}
    dev: {split: 500}
    test:
      test: {split: 1000}

metrics: [bleu, chrf, macro-f1] # the first decides

systems:
  base:
    bpe: {size: 4K}
    model: {encoder_layers: 3, decoder_layers: 3, width: 256, feed_forward: 1024, heads: 4, norm: pre}
    training: {steps: 1500, batch_tokens: 2048, accumulate: 1, learning_rate: 2e-3, warmup: 300}
  control:
    from: base
    training: {steps: 300, learning_rate: 3e-4, warmup: 50}
  idea:
    like: control
    objective: {use: "mine.py:RareAndHard", strength: [0.5, 2]}
    against: control
