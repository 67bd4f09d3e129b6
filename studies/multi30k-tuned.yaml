# The best score that we know how to reach on Multi30k English-German in 45 minutes of two cores a seed.
# Two quick models translate the corpus, one each way, and a larger one learns from the real and the
# translated pairs (data diversification, Nguyen et al. 2020). The text is lowercased, as it is for the
# published scores.
seeds: [1, 2, 3]
metrics: [multi-bleu, chrf, rare-f, copy-recall, length-ratio]

systems:
  forward:
    model:
      encoder_layers: 3
      decoder_layers: 2
      width: 128
      feed_forward: 384
      dropout: 0.15
      lexical_module: true
    training:
      {schedule: linear, steps: 4000, learning_rate: 5e-3, word_dropout: 0, validate_every: 1000}
  backward: {like: forward, reverse: true}
  tuned:
    train: [corpus, {translate: corpus, with: forward}, {translate: corpus, with: backward}]
    bpe: {size: 8K}
    model: {dropout: 0.25}
    training:
      schedule: linear
      steps: 6000
      batch_tokens: 4096
      learning_rate: 4.5e-3
      warmup: 100
      weight_decay: 0.3
      validate_every: 500
  published-search: {models: tuned, search: {beam: 5, length_penalty: 1}} # the beam of Wu et al. 2021
  lexicon:
    models: tuned
    decoding: lexicon
    search: {length_penalty: [1, 1.5, 2]}
    against: tuned

local_copies: data/multi30k # files found here are not downloaded
corpora:
  multi30k:
    languages: en-de
    tokeniser: reversible
    casing: lowercase
    train:
      source:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.en.gz
        checksum: sha256:d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
      target:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.de.gz
        checksum: sha256:726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6
    dev:
      source:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.en.gz
        checksum: sha256:14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28
      target:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.de.gz
        checksum: sha256:f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a
    test:
      test2016:
        source:
          url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.en.gz
          checksum: sha256:611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
        target:
          url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.de.gz
          checksum: sha256:9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8
