# A small Transformer on Multi30k English-German.
# Put the files of data/task1/raw from github.com/multi30k/dataset in data/multi30k.
corpora:
  multi30k:
    languages: en-de
    train: {source: data/multi30k/train.en.gz, target: data/multi30k/train.de.gz}
    dev: {source: data/multi30k/val.en.gz, target: data/multi30k/val.de.gz}
    test:
      test2016:
        source: data/multi30k/test_2016_flickr.en.gz
        target: data/multi30k/test_2016_flickr.de.gz

adaptive:
  bpe: {size: 8000, unit: pieces}
  model:
    encoder_layers: 3
    decoder_layers: 3
    width: 256
    feed_forward: 1024
    heads: 4
    norm: pre
    attention_dropout: 0.1
    activation_dropout: 0.1
  training:
    steps: 1200
    batch_tokens: 2048
    accumulate: 1
    learning_rate: 2e-3
    schedule: linear
    warmup: 300
    validate_every: 300
  metric: bleu
