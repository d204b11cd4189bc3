result.json: |
  {"items":[{"id":"obs_64313bc7f4dd1067cfd69d6d3e8eb3ee","source_connection":"prod","observed_type":"kubernetes_service","title":"metrics/prometheus","recognition":{"provider":"prometheus","confidence":"inferred"},"locator":{"kind":"opaque","digest":"sha256:2e439fbaab0a4baac5c18a1d782529f8bb4969c12c142155b214aa7f4970c6ad"},"candidate":{"target_adapter":"prometheus","route_profile":"kubernetes-service-proxy","confidence":"inferred"},"auth_requirement":{"kind":"inherited_from_source"},"reachability":"via_source_only","generation":1,"observed_at_unix_ms":1798218254230,"evidence":{"state":"observed","last_seen_generation":1,"valid_until_unix_ms":1798218554230}},{"id":"obs_8626e67354c295ad50d9b2b813306dda","source_connection":"prod","observed_type":"kubernetes_service","title":"metrics/grafana","recognition":{"provider":"grafana","confidence":"inferred"},"locator":{"kind":"opaque","digest":"sha256:2e17212fde6c19bdca54d01f7cab2c607e3f20c619af7c53311500d34b9817ac"},"candidate":null,"auth_requirement":{"kind":"separate"},"reachability":"unknown","generation":1,"observed_at_unix_ms":1798218254230,"evidence":{"state":"observed","last_seen_generation":1,"valid_until_unix_ms":1798218554230}},{"id":"obs_ad46c97dfd9adc348adc7c63d1b34313","source_connection":"prod","observed_type":"kubernetes_service","title":"logs/loki","recognition":{"provider":"loki","confidence":"inferred"},"locator":{"kind":"opaque","digest":"sha256:32e2e06d57ae0b38ab1bfa01a9d2b398ade8ce000d96c898c9803807a8629407"},"candidate":{"target_adapter":"loki","route_profile":"kubernetes-service-proxy","confidence":"inferred"},"auth_requirement":{"kind":"inherited_from_source"},"reachability":"via_source_only","generation":1,"observed_at_unix_ms":1798218254230,"evidence":{"state":"observed","last_seen_generation":1,"valid_until_unix_ms":1798218554230}}],"next_cursor":null,"complete":true,"generation":1,"scope_ref":"scope_87b44a72f250904f6a0fd55c7ea329f9","selection_revision":"selection_735307ddc81731eef3624815c0a4409d","coverage":{"complete":true,"partitions":[{"id":"part_logs","kind":"namespace","namespace":"logs","state":"complete"},{"id":"part_metrics","kind":"namespace","namespace":"metrics","state":"complete"}]},"authorization":{"complete":true,"targets":[{"target":{"verb":"list","api_group":"","api_version":"v1","resource":"services","namespace":"logs","name":"","subresource":""},"result":"allowed"},{"target":{"verb":"list","api_group":"","api_version":"v1","resource":"services","namespace":"metrics","name":"","subresource":""},"result":"allowed"}]},"retention_truncated":false,"provenance":{"instance":"main","resource":"prod:services","observed_at_unix_ms":1798218254230,"source_revision":"1"}}
services.db.gz: !!binary |
  H4sIAAAAAAAA/+zYTWscRxoH8B7tsmt5kbU349tQJxsPS72/DCyJnQhiJDuOLJuYYMRTTz
  0lTTSaVrp7pNjGB5FrrjnkYwT8LfJ5DDmGluQolqyEBIMTqN8wL/1QTdX8q4bp6gefrU06
  Gua62YVuqKr/VoNB9eFwWFXVQlVV/6hODaqq+ueZ4/5Z7bT7WL3dQvW/739YWv6pWrjyqr
  ryavnHC9oVRVEURVEURVEUxbt3+GDw76vXrg2+GXQQp9RivUft8evCR+srtzZWhhu3bq+t
  DI9rw+uXF7GezQi7ST0bbqx8vjG89+nG8N7DtbXRsK3nDdK5Kk3f2vzy4v6EDs62xm3CnX
  a+e67x/fU7d2+tPx6urjweXj8dw+tef9XPjRs3F/519YNrg2oyS/R1+9V00tEmzLv66Hjz
  +KtsiuP3fl9/qY9iqd/EL76sFl++70kpiqIoiqIoLvLtncF/Dpf6x3eLh0tck9fccp5QkT
  FAAihaBVlgMtr45LKnlImM8CImLaIE4EFzrr0FrbPM0nBJYEFEa5IjS8Yng0iZewKthaaY
  kzHGAhcCUILkmELymhKQU0ZxlxJ64ZQgyspK7YVBDlrzkJQDqW3QZGzmRD5LkJmLwMFKSB
  mfs6NL0s2GMhuffPYuag3uaGSB62yB9wNAR6BkyIGN2BbNqIH+ypeNxYjhvGnrZnOHnrIx
  27k7w4cfO3Xz2aOdePtLeNau3j/Ynd5cMXuPH6173h6sqv3sVp8+wv+zEatjS80+pU3o2F
  i44KXw0mip+IjtQdNN+l5aNv7iOZvBLrV7gMTGbFpvtWzE2g66/hDr3b0pdcRG7GC7HwV7
  MXrzhF3qmgn+zjlPRqypD457myQ27ke3abUSKqLLOiXBrcOcbEg2KfIUFfXnt5Ot7W4y22
  Ljizrtq2zM9pp6l7ptmve1vabenyRqztaben60NWLjrpnTiE1rhK7um0nSKuQIEDnoCIAG
  hQeRnJdGhuxj1MEGFBKFlsKYKIUGcFkHx9FCYiM2mSE0s5O5Y8mbIDwmkiIS9yFGHgQpH6
  N1WdqktctOSRutNJHngKClUlK5SE4IrtmL0zxfz2SfB9HsbRN6VJ/0i6afnl8S9lZask4Z
  jTIYSIanEGX0QiluU4I/kvBWAxlm8Ga8p8XTbDNM2zPhCieFzIksihATgtGJi+wQokTLHa
  ksOVoRIDs0SglhOE9Kx+CFAzwXruLeSCcRTeYyZue44CDIOpu14Fx5ci5Ib7RwkqcAOnCh
  Q9aowFmu87sJF5K2GFzKKUBCpT0kdGhVElH1K/s3wj35kZ0kO613Jm/GelK5eL0qSZK4Tc
  YB8ag8RBEzcAEhyaiCh0QeiXOegkUfPAbPlecOvJVBc3cu0hCdCNJpGcAmZ6QyIvaxeWGc
  cR5iCtCnl3NUWWhvAKMGIkNWhkDw5yN9MmJdM58hdJROFs8LjMZabrPMKZsYolReo/deeY
  4EPinjyWPU5Mg4Y5XRIXDpyWWNXMV0ud//L9tq2b7vf7WiKIqiKIqiKIqi+Ks5/OTS8Q3Y
  xb/73defAwAA///3eLZTADAAAA==
