# Karlsen and Pedersen (2008), tables 7.3 and 7.8.
name: asia
network: asia
cases: {train: 1000, test: 1000}
seed: 0
runs:
  - {score: jtc, lambda: [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.91, 0.95, 0.98]}
  - {score: bic, lambda: [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]}
  # Beyond the paper: the best BIC, and the best fit, within each budget.
  - {search: anneal, max_size: [24, 32, 48], iterations: 200000}
  - {best_fit: true, max_size: [24, 32, 48], iterations: 100000}
limits: {jt_size: 5000000}
