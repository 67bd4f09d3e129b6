# `recipe: auto` beside Transformer-Tiny (Wu et al. 2021), whose 41.02 is the published mark on
# lowercased Multi30k English-German. The benchmark `time-to-40` races them.
metrics: [multi-bleu]
systems:
  auto: {}
  quick: # tuned on dev to reach 40 BLEU soon, and not for its final score
    model:
      encoder_layers: 3
      decoder_layers: 2
      width: 128
      feed_forward: 384
      dropout: 0.15
      lexical_module: true
    training:
      {schedule: linear, steps: 2800, learning_rate: 5e-3, word_dropout: 0, validate_every: 2000}
  tiny:
    recipe: transformer-base
    bpe: {size: 10K}
    model:
      {encoder_layers: 4, decoder_layers: 4, width: 128, feed_forward: 256, heads: 4, dropout: 0.3}
    training:
      steps: 8000
      batch_tokens: 4096
      accumulate: 2 # it was trained on two GPUs
      learning_rate: 5e-3
      warmup: 2000
      validation_metric: loss
      patience: 10
      average_last: 10
    checkpoint: average
    search: {beam: 5, length_penalty: 1}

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
