# Rare words in real speech: IWSLT15 English-Vietnamese. One baseline is trained, and fine-tuned
# with three seeds, as gently as dev chose on Multi30k.
# It takes two and a quarter hours on two cores.
seeds: [1, 2, 3]
metrics: [bleu, rare-f, copy-recall, length-ratio]

adaptive:
  recipe: auto
  training: {steps: 16200}
  baseline_seed: 1
  fine_tuning: {steps: 200, learning_rate: 1e-4}
  systems:
    baseline-ft:
    exp: {delta: 0.1}
    k2: {delta: 0.1}
  metric: bleu

systems:
  lexicon:
    models: baseline
    decoding: {use: lexicon, strength: [7, 14]}
    search: {length_penalty: [1, 1.5, 2]}
    against: baseline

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
