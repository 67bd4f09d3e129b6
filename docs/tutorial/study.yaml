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
    model:
      encoder_layers: 2
      decoder_layers: 2
      width: 128
      feed_forward: 384
      heads: 4
      norm: pre
      dropout: 0
      lexical_module: true
      fixnorm: true
    training:
      steps: 1000
      batch_tokens: 2048
      accumulate: 1
      optimizer: muon
      weight_decay: 0.05
      learning_rate: 6e-3
      schedule: linear
      warmup: 30
  control:
    from: base
    training: {steps: 150, learning_rate: 1e-3, warmup: 10}
  idea:
    like: control
    objective: {use: "mine.py:RareAndHard", strength: [0.5, 2]}
    against: control
