# Methods of training for rare words on Multi30k English-German, each against its control.
seeds: [1]
metrics: [bleu, rare-f, copy-recall, length-ratio]

systems:
  plain:
    bpe: {size: 8000, unit: pieces}
    model: {encoder_layers: 2, decoder_layers: 2, width: 128, feed_forward: 384, heads: 4, norm: pre, dropout: 0}
    training:
      steps: 800
      batch_tokens: 2048
      accumulate: 1
      optimizer: muon
      weight_decay: 0.05
      learning_rate: 6e-3
      schedule: linear
      warmup: 30
      validate_every: 400
    search: &lengths {length_penalty: [1, 1.5, 2]}

local_copies: data/multi30k # files found here are not downloaded
corpora:
  de:
    systems:
      fixnorm: {like: plain, model: {fixnorm: true}, against: plain}
      both: {like: plain, model: {fixnorm: true, lexical_module: true}, against: plain}
      hinted: {like: both, augmentation: hints, against: both}
      dropout: {like: both, augmentation: bpe-dropout, against: both}
      module: {like: plain, model: {lexical_module: true}, against: plain}
      unigram: {like: plain, objective: unigram-bias, against: plain}
      tuned: {from: plain, training: {steps: 100, learning_rate: 1e-3, warmup: 10}, search: *lengths}
      exp: {like: tuned, objective: {use: exponential, delta: 0.2}, against: tuned}
      k2: {like: tuned, objective: {use: chi-square, delta: 0.2}, against: tuned}
      anti-focal: {like: tuned, objective: anti-focal, against: tuned}
      bmi: {like: tuned, objective: bmi, against: tuned}
      cbmi: {like: tuned, objective: cbmi, against: tuned}
      adjusted: {models: plain, decoding: logit-adjustment, search: *lengths, against: plain}
      lexicon: {models: plain, decoding: lexicon, search: *lengths, against: plain}
      both-lexicon: {like: lexicon, models: both}
      hinted-lexicon: {like: lexicon, models: hinted}
    languages: en-de
    train:
      source: &train
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.en.gz
        checksum: sha256:d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
      target:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.de.gz
        checksum: sha256:726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6
    dev:
      source: &val
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.en.gz
        checksum: sha256:14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28
      target:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.de.gz
        checksum: sha256:f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a
    test:
      test2016:
        source: &test
          url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.en.gz
          checksum: sha256:611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
        target:
          url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.de.gz
          checksum: sha256:9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8
