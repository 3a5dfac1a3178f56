# Karlsen and Pedersen (2008), tables 7.4 and 7.9.
name: alarm
network: alarm
cases: {train: 10000, test: 10000}
seed: 0
runs:
  - {score: jtc, lambda: [0.2, 0.5, 0.8, 0.85, 0.9]}
  - {score: bic, lambda: [0.2, 0.5, 0.8, 0.85, 0.9]}
  # Beyond the paper: the best BIC, and the best fit, within each budget.
  - {search: anneal, max_size: [400, 800, 1600], iterations: 2000000}
  - {best_fit: true, max_size: [400, 800, 1600], iterations: 1000000}
limits: {jt_size: 5000000}
