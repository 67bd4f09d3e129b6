# Methods for rare words on Multi30k, each against a control with the same updates and the same
# choice of lengths. All run on German with one seed. The finalists, which were chosen on that dev
# set, get three seeds there, and one in French and in Czech. It takes two hours on two cores.
seeds: [1, 2, 3]
metrics: [bleu, rare-f, copy-recall, length-ratio]

systems:
  plain:
    recipe: transformer-base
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
    search: &lengths {length_penalty: [1, 1.5, 2], split: false, protect: false}
  both: {like: plain, model: {fixnorm: true, lexical_module: true}, against: plain}
  lexicon: {models: plain, decoding: {use: lexicon, strength: 14}, search: *lengths, against: plain}
  both-lexicon: {like: lexicon, models: both}

local_copies: data/multi30k # files found here are not downloaded
corpora:
  de:
    systems:
      # From nothing.
      fixnorm: {like: plain, model: {fixnorm: true}, seeds: 1, against: plain}
      module: {like: plain, model: {lexical_module: true}, seeds: 1, against: plain}
      unigram: {like: plain, objective: unigram-bias, seeds: 1, against: plain}
      hinted: {like: both, augmentation: hints, seeds: 1, against: both}
      dropout: {like: both, augmentation: bpe-dropout, seeds: 1, against: both}
      # In fine-tuning.
      tuned:
        from: plain
        training: {steps: 100, learning_rate: 1e-3, warmup: 10}
        search: *lengths
        seeds: 1
      exp: {like: tuned, objective: {use: exponential, delta: 0.2}, against: tuned}
      k2: {like: tuned, objective: {use: chi-square, delta: 0.2}, against: tuned}
      anti-focal: {like: tuned, objective: anti-focal, against: tuned}
      bmi: {like: tuned, objective: bmi, against: tuned}
      cbmi: {like: tuned, objective: cbmi, against: tuned}
      # In search.
      adjusted: {like: lexicon, decoding: logit-adjustment, seeds: 1}
      hinted-lexicon: {like: lexicon, models: hinted, against: both-lexicon}
      # Two segmentations together.
      both-2k: {like: both, bpe: {size: 2000, unit: pieces}, seeds: 1, against: both}
      memt: {combine: [both, both-2k], against: both}
      mbr: {like: memt, use: mbr}
      joint: {models: [both, both-2k], search: *lengths, against: memt}
    languages: en-de
    tokeniser: moses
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

  fr:
    systems: &one-seed {plain: {seeds: 1}, both: {seeds: 1}}
    languages: en-fr
    tokeniser: moses
    train:
      source: *train
      target:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.fr.gz
        checksum: sha256:622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c
    dev:
      source: *val
      target:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.fr.gz
        checksum: sha256:ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9
    test:
      test2016:
        source: *test
        target:
          url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.fr.gz
          checksum: sha256:6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90

  cs:
    systems: *one-seed
    languages: en-cs
    tokeniser: moses
    train:
      source: *train
      target:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.cs.gz
        checksum: sha256:a65adb8b32e3bc664f21ecba7a6e7f6950fd1f405e135f7c312faabdb6255077
    dev:
      source: *val
      target:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.cs.gz
        checksum: sha256:b63226e05c4bd5dd6a42897d74b86a1b9d2c31498252c572b1ea7f7996927fcc
    test:
      test2016:
        source: *test
        target:
          url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.cs.gz
          checksum: sha256:200a4a74cc9560f051924abb9803be008d1908d77f747e9141aeb86dfd2797f1
