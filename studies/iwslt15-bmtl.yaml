# BMTL1 on the paper's own task, IWSLT15 English-Vietnamese, at 3/16 of the paper's width. Every
# model makes the same three passes over the data. It takes about two hours on two cores.
seeds: [1]
metrics: [bleu, length-ratio, rare-f]

bmtl:
  variants: [bmtl1]
  model: {embedding: 96, encoder_layers: 1, encoder_width: 96, decoder_width: 192}
  training:
    epochs: 3
    batch_sentences: 64
    optimizer: muon
    weight_decay: 0.05
    learning_rate: 5e-3
    schedule: linear
    label_smoothing: 0.1
    validate_every: 683 # a third of a pass
  # MEMT tunes its length on dev, so every search chooses its length penalty there too.
  search: &lengths {length_penalty: [1, 1.5, 2]}

systems:
  baseline1-joint:
    models: [baseline1-bpe300, baseline1-bpe1000, baseline1-bpe10000]
    search: *lengths
    against: baseline1-memt
  bmtl1-joint: {models: bmtl1, search: *lengths, against: bmtl1-memt}

local_copies: data/iwslt15-en-vi # files found here are not downloaded
corpora:
  iwslt15:
    languages: en-vi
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
