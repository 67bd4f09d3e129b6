# Models of full width on IWSLT15 English-Vietnamese: a Transformer, and the three baselines of
# BMTL1 with their combinations. It needs a GPU, on which a cGRU's training takes up to 20 GB.
seeds: [1]
metrics: [bleu, rare-f, copy-recall, length-ratio]

systems:
  transformer:
    model: {encoder_layers: 6, decoder_layers: 6, width: 512, feed_forward: 1024, heads: 8, dropout: 0.3}
    training:
      steps: 7200
      batch_tokens: 8192
      learning_rate: 2e-3
      weight_decay: 0.2
      word_dropout: 0.1
      warmup: 200
      validate_every: 900 # two passes
      average_last: 1
    search: {split: false, protect: false, bar_loops: false}

  cgru-bpe300:
    recipe: transformer-base # which leaves the cGRU at the paper's width
    bpe: {source: 10K, size: 300, unit: pieces, joint: false}
    model: {architecture: cgru, dropout: 0.3}
    training:
      epochs: 10
      batch_sentences: 384
      accumulate: 1
      optimizer: muon
      learning_rate: 1.5e-3
      adam_betas: [0.9, 0.999]
      weight_decay: 0.2
      clip_norm: 1
      schedule: warmup-stable-decay
      warmup: 100
      word_dropout: 0.1
      validation_metric: chrf
      patience: 3
      average_last: 1
    checkpoint: best
    search: {beam: 6, length_penalty: [1, 1.5, 2], split: false, protect: false, bar_loops: false}
  cgru-bpe1000: {like: cgru-bpe300, bpe: {size: 1K}}
  cgru-bpe10000: {like: cgru-bpe300, bpe: {size: 10K}}

  # Their control is the input that is best on dev.
  cgru-memt: {combine: &cgrus [cgru-bpe300, cgru-bpe1000, cgru-bpe10000], against: cgru-bpe10000}
  cgru-mbr: {combine: *cgrus, use: mbr, against: cgru-bpe10000}

local_copies: data/iwslt15-en-vi # files found here are not downloaded
corpora:
  iwslt15:
    languages: en-vi
    tokeniser: moses
    train:
      <<: &as-stanford-has-it {tokenised: true, escaped: true}
      source:
        url: https://nlp.stanford.edu/projects/nmt/data/iwslt15.en-vi/train.en
        checksum: sha256:c26dfeed74b6bf3752f5ca552f2412456f0de153f7c804df8717931fb3a5c78a
        stand_in: data/iwslt15-en-vi/train.en.gz
      target:
        url: https://nlp.stanford.edu/projects/nmt/data/iwslt15.en-vi/train.vi
        checksum: sha256:707206edf2dc0280273952c7b70544ea8a1363aa69aaeb9d70514b888dc3067d
        stand_in: data/iwslt15-en-vi/train.vi.gz
    dev:
      <<: *as-stanford-has-it
      source:
        url: https://nlp.stanford.edu/projects/nmt/data/iwslt15.en-vi/tst2012.en
        checksum: sha256:b8fbcd0d4199d41276421d1f7228298df67dd9e2c5c134c2ee8cdf3ec27801e2
      target:
        url: https://nlp.stanford.edu/projects/nmt/data/iwslt15.en-vi/tst2012.vi
        checksum: sha256:01004078b3f36b0c46e81b65fc6851230b3c823405c76d1d82ef3b786b512ff0
    test:
      tst2013:
        <<: *as-stanford-has-it
        source:
          url: https://nlp.stanford.edu/projects/nmt/data/iwslt15.en-vi/tst2013.en
          checksum: sha256:3860ce60bc5b85d96cc2d3d580cf1bc9d62440e939c1b964676d3607c4e8f1df
        target:
          url: https://nlp.stanford.edu/projects/nmt/data/iwslt15.en-vi/tst2013.vi
          checksum: sha256:29af16842808da2812b8fd4d47fc05d082ba870e60ab7755090ad04b380994cd
