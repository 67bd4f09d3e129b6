# BMTL1 at a quarter of the paper's width on Multi30k English-French. Every model is trained until
# dev stops improving. It takes three and a quarter hours on two cores.
seeds: [1, 2, 3]
metrics: [bleu, length-ratio, rare-f]

bmtl:
  variants: [bmtl1]
  model: {embedding: 128, encoder_layers: 1, encoder_width: 128, decoder_width: 256, dropout: 0.3}
  training:
    epochs: 60
    batch_sentences: 128
    optimizer: muon
    weight_decay: 0.1
    learning_rate: 4e-3
    schedule: warmup-stable-decay
    warmup: 50
    label_smoothing: 0.1
    validation_metric: chrf
    patience: 4
  # MEMT tunes its length on dev, so every decoder chooses its length penalty there too.
  search: {length_penalty: [1, 1.5, 2]}
  weighted: {form: exponential, delta: 0.2, seeds: 1}
  fine_tuning: {steps: 200, learning_rate: 2e-4, schedule: linear, warmup: 0}

local_copies: data/multi30k # files found here are not downloaded
corpora:
  multi30k:
    languages: en-fr
    train:
      source:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.en.gz
        checksum: sha256:d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
      target:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.fr.gz
        checksum: sha256:622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c
    dev:
      source:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.en.gz
        checksum: sha256:14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28
      target:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.fr.gz
        checksum: sha256:ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9
    test:
      test2016:
        source:
          url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.en.gz
          checksum: sha256:611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
        target:
          url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.fr.gz
          checksum: sha256:6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90
