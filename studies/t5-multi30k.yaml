# t5-small on Multi30k English-German: as it is, fine-tuned, and with the methods for rare words.
# It needs `pip install 'longtail[pretrained]'`, and is sized for an hour on two cores.
metrics: [bleu, rare-f, length-ratio]

systems:
  t5:
    pretrained: google-t5/t5-small
    revision: df1b051c49625cf57a3d0d8d3863ed4d13564fe4
    prefix: "translate English to German: "
    search: {split: false, protect: false}
  tuned:
    from: t5
    add_characters: false
    training:
      steps: 120
      batch_tokens: 1024
      accumulate: 1
      learning_rate: 5e-4
      schedule: linear
      warmup: 10
    against: t5
  exp: {like: tuned, objective: {use: exponential, delta: 0.2}, against: tuned}
  k2: {like: tuned, objective: {use: chi-square, delta: 0.2}, against: tuned}
  lexicon: {models: tuned, decoding: {use: lexicon, strength: 14}, against: tuned}

local_copies: data/multi30k # files found here are not downloaded
corpora:
  multi30k:
    languages: en-de
    tokeniser: moses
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
