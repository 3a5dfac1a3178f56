dataset:
  file: cases.txt
  split: {train: 30, order: time}
  ignore: [V1]
  bins: 2
  delimiter: ;
  decimal: ","
  encoding: cp1252
  skip_rows: 1
  header: false
  na_values: [none]
replicates: 2
runs: [{score: bic}]
