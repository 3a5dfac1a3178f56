dataset: {train: cases.txt, test: cases.txt, ignore: [V1, V3], delimiter: ;, skip_rows: 1, header: false}
runs: [{}]
