.kollect-autokuma: |
  kollect probes v1
  web-health.json
  web-port.json
web-health.json: |
  {
    "accepted_statuscodes": [
      "200-299"
    ],
    "ignore_tls": false,
    "interval": 60,
    "max_retries": 2,
    "name": "web-health",
    "retry_interval": 60,
    "type": "http",
    "url": "http://web.shop.svc.cluster.local:80/"
  }
web-port.json: |
  {
    "hostname": "web.shop.svc.cluster.local",
    "interval": 60,
    "max_retries": 2,
    "name": "web-port",
    "port": 80,
    "retry_interval": 60,
    "type": "port"
  }
