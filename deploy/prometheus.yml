# A job for Prometheus: an agent on this host, started with --listen 9464.
scrape_configs:
  - job_name: cycbpf
    scrape_interval: 60s # the agent's figures change once an interval
    static_configs:
      - targets: ["127.0.0.1:9464"]
