# Figures as printed in "Token-level Adaptive Training for Neural Machine Translation" and in
# "Multitask Learning for Different Subword Segmentations in Neural Machine Translation".
# `ranges` has the least and the greatest published value of each quantity that a claim rests on.
# The differences between thirds are worked out from Tables 5 and 6, for Exp and K2.
claims:
  overall:
    text: Weighting beats Baseline-FT overall.
    effect: +0.30 to +0.88
    ranges:
      BLEU over Baseline-FT: [0.30, 0.88]
  rare:
    text: It gains most on Low, without hurting High.
    effect: Low +0.44 to +1.68; High +0.00 to +0.40
    ranges:
      Gain on Low minus gain on High: [0.42, 1.55]
      Gain on Low minus gain on Middle: [0.13, 1.43]
      Gain on High: [0.00, 0.40]
  diversity:
    text: It raises lexical diversity.
    effect: +0.006 to +0.007
    ranges:
      HD-D over Baseline-FT: [0.006, 0.007]
  size:
    text: Its gain grows with BPE size.
    effect: a plot, without figures
  decoders:
    text: BMTL's decoders beat their baselines.
    effect: -0.3 to +1.7; mean +0.56
    ranges:
      BLEU over the baselines, mean of the decoders: [-0.3, 1.7]
  memt:
    text: MEMT beats its best input.
    effect: +0.9 to +1.7
    ranges:
      BLEU over the best input, mean of both combinations: [0.9, 1.7]
  compact:
    text: BMTL with MEMT matches the combined baselines with fewer parameters.
    effect: -0.1 to +0.6, with 22 to 23% fewer
    ranges:
      BLEU over the combined baselines: [-0.1, 0.6]

tables:
  adaptive-table1:
    caption: ZH→EN, NIST, 30K merges.
    rows: |
      Token order | Average frequency | Reference (%) | Baseline (%)
      [0%, 10%)   | 10,857 | 81.75 | 87.26
      [10%, 30%)  |    516 | 11.40 |  9.06
      [30%, 50%)  |    133 |  3.43 |  2.21
      [50%, 70%)  |     60 |  1.95 |  0.99
      [70%, 100%] |     25 |  1.47 |  0.48
  adaptive-table2:
    caption: ZH→EN, MT02. Gains are over Baseline, which Table 3 gives as 45.49.
    rows: |
      System   | Valid         | High          | Low
      Baseline | 45.46         | 49.27         | 41.35
      Linear   | 45.33 (-0.13) | 48.59 (-0.68) | 41.64 (+0.29)
      Focal    | 44.91 (-0.55) | 48.17 (-1.10) | 41.36 (+0.01)
      Focal+1  | 45.71 (+0.25) | 49.36 (+0.09) | 41.93 (+0.58)
  adaptive-table3:
    caption: Dev sets. There is no Baseline-FT, so the gains include the extra training.
    labels: 2
    rows: |
      System   | T    | ZH→EN | EN→RO | EN→DE
      Baseline | -    | 45.49 | 33.60 | 25.45
      Exp      | 0.25 | 46.07 | -     | -
      Exp      | 0.35 | 46.28 | -     | -
      Exp      | 0.50 | 46.19 | 34.10 | -
      Exp      | 0.75 | 46.13 | 34.11 | -
      Exp      | 1.00 | 46.01 | 34.24 | 26.02
      Exp      | 1.25 | -     | 34.26 | 26.01
      Exp      | 1.50 | -     | 34.15 | 26.06
      Exp      | 1.75 | -     | 34.15 | 26.10
      Exp      | 2.00 | -     | -     | 26.03
      K2       | 1.50 | 46.14 | -     | -
      K2       | 1.75 | 46.24 | -     | -
      K2       | 2.00 | 46.00 | 34.07 | -
      K2       | 2.50 | 45.98 | -     | 26.06
      K2       | 3.00 | -     | 34.07 | 25.93
      K2       | 4.00 | -     | 34.15 | 25.87
      K2       | 5.00 | -     | 34.10 | 25.95
  adaptive-table4:
    caption: >-
      Two gains disagree with their cells: Linear on ZH→EN works out at -0.40, and K2 on EN→RO at
      +0.39. The EN→DE set headed WMT16 is newstest2014.
    rows: |
      System | ZH→EN: MT03 | ZH→EN: MT04 | ZH→EN: MT05 | ZH→EN: MT06 | ZH→EN: MT08 | ZH→EN: AVE | ZH→EN: Δ | EN→RO: WMT16 | EN→RO: Δ | EN→DE: WMT16 | EN→DE: Δ
      Baseline    | 44.63   | 45.79   | 44.03   | 43.78 | 35.63 | 42.77 |       | 32.85   |       | 27.15   |
      Baseline-FT | 44.69   | 46.24   | 44.01   | 44.33 | 35.83 | 43.02 |       | 33.15   |       | 27.21   |
      Fine Tuning | 45.06   | 46.30   | 45.30   | 43.61 | 34.68 | 42.99 | -0.03 | 33.28   | +0.13 | 26.56   | -0.65
      Sampler     | 44.85   | 46.02   | 44.57   | 44.04 | 35.02 | 42.90 | -0.12 | 32.75   | -0.40 | -       | -
      ER          | 44.31   | 46.38   | 45.13   | 44.29 | 35.71 | 43.16 | +0.14 | 33.21   | +0.06 | 27.19   | -0.02
      Linear      | 44.26   | 46.02   | 43.99   | 44.08 | 34.71 | 42.62 | -0.60 | 33.35   | +0.20 | 27.37   | +0.16
      Exp         | 45.67** | 47.02** | 45.43** | 44.51 | 36.11 | 43.75 | +0.73 | 33.77** | +0.62 | 27.60** | +0.39
      K2          | 45.87** | 47.07** | 45.62** | 44.72 | 36.20 | 43.90 | +0.88 | 33.54*  | +0.49 | 27.51*  | +0.30
  adaptive-table5:
    caption: >-
      Two gains disagree with their cells: Linear on ZH→EN Middle works out at 0.00, and Sampler
      on EN→RO Low at +0.24.
    rows: |
      System | ZH→EN: High | ZH→EN: Middle | ZH→EN: Low | EN→RO: High | EN→RO: Middle | EN→RO: Low
      Baseline-FT | 50.88         | 43.06         | 34.90           | 35.68         | 33.61          | 29.86
      Fine Tuning | 49.85 (-1.03) | 42.68 (-0.38) | 35.85 (+0.95)   | 35.51 (-0.17) | 33.45 (-0.16)  | 30.56 (+0.70)
      Sampler     | 49.77 (-1.11) | 42.63 (-0.43) | 35.77 (+0.87)   | 35.22 (-0.46) | 33.07 (-0.54)  | 30.10 (+0.42)
      ER          | 50.59 (-0.29) | 42.82 (-0.25) | 35.48 (+0.58)   | 35.66 (-0.03) | 33.25 (-0.36)  | 30.26 (+0.41)
      Linear      | 50.21 (-0.67) | 43.06 (-0.68) | 35.19 (+0.29)   | 35.57 (-0.11) | 33.65 (+0.04)  | 30.35 (+0.49)
      Exp         | 50.88 (+0.00) | 43.30 (+0.24) | 36.45** (+1.55) | 36.08 (+0.40) | 34.26* (+0.65) | 30.88** (+1.02)
      K2          | 51.07 (+0.19) | 43.31 (+0.25) | 36.58** (+1.68) | 35.94 (+0.26) | 33.97 (+0.36)  | 30.65** (+0.79)
  adaptive-table6:
    caption: EN→DE, on its test set.
    rows: |
      System      | High          | Middle         | Low
      Baseline-FT | 28.88         | 26.97          | 25.55
      Fine Tuning | 26.40 (-2.48) | 26.69 (-0.28)  | 25.84 (+0.29)
      ER          | 28.72 (-0.16) | 26.86 (-0.11)  | 25.74 (+0.19)
      Linear      | 28.88 (+0.00) | 27.07 (+0.10)  | 25.70 (+0.15)
      Exp         | 28.91 (+0.03) | 27.33* (+0.36) | 26.07** (+0.52)
      K2          | 28.90 (+0.02) | 27.28* (+0.31) | 25.99* (+0.44)
  adaptive-table7:
    caption: ZH→EN. TTR falls with the length of a text, so compare only differences.
    rows: |
      System      | TTR (%) | HD-D  | MTLD
      Baseline-FT | 5.32    | 0.829 | 59.1
      Exp         | 5.87    | 0.836 | 62.2
      K2          | 5.95    | 0.835 | 61.9
      Reference   | 6.79    | 0.852 | 69.2
  bmtl-table1:
    caption: IWSLT. The paper has no significance test.
    labels: 2
    rows: |
      Corpus | Model | BMTL1: BPE300 | BMTL1: BPE1K | BMTL1: BPE10K | BMTL2: BPE10K | BMTL2: BPE16K | BMTL2: BPE32K
      EN→FR | Baseline | 35.6 | 35.1 | 36   | 35   | 36   | 34.8
      EN→FR | BMTL     | 36   | 35.6 | 35.7 | 36.5 | 36.1 | 36.5
      EN→VI | Baseline | 26.4 | 27.1 | 26.3 | 27.6 | 27   | 27.3
      EN→VI | BMTL     | 27   | 27.7 | 27.6 | 27.8 | 27.5 | 27.6
      EN→CS | Baseline | 17   | 16.5 | 16.7 | 16.7 | 16.4 | 16.4
      EN→CS | BMTL     | 17.6 | 17.7 | 17.4 | 16.6 | 16.8 | 16.3
  bmtl-table2:
    caption: >-
      IWSLT. The counts fit baselines with tied embeddings and an untied BMTL1; no model with the
      stated vocabularies has 114.85M parameters.
    labels: 2
    rows: |
      Corpus | Model    | BLEU | Parameters (M)
      EN→FR | Baseline1 | 37.4 |  92.03
      EN→FR | BMTL1     | 37.5 |  71.82
      EN→FR | Baseline2 | 37.3 | 149.78
      EN→FR | BMTL2     | 37.8 | 114.85
      EN→VI | Baseline1 | 28.8 |  92.03
      EN→VI | BMTL1     | 29   |  71.82
      EN→VI | Baseline2 | 28.5 | 149.78
      EN→VI | BMTL2     | 29   | 114.85
      EN→CS | Baseline1 | 18.1 |  92.03
      EN→CS | BMTL1     | 18.7 |  71.82
      EN→CS | Baseline2 | 18.1 | 149.78
      EN→CS | BMTL2     | 18   | 114.85
