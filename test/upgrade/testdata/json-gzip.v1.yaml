.kollect/prod/team/all/state.json: |
  {
    "version": 1,
    "writer": {
      "kind": "files",
      "id": "files"
    },
    "coverage": [
      {
        "targetNamespace": "team",
        "targetName": "apps",
        "namespace": "*",
        "state": "complete"
      }
    ],
    "documents": {
      "format": "json",
      "compression": "gzip",
      "stem": "inventory/prod/team/all",
      "extension": ".json.gz",
      "settings": "ae5d075608498102",
      "parts": [
        {
          "path": "inventory/prod/team/all.json.gz",
          "sha256": "31394bd81401048b9446c4d86acd6a09059c288e00791017ab1bfd3f56da876b",
          "itemCount": 4,
          "checksum": "746cd8c082d0c4585f155f70c45be75eae252188f057d3fe091b705ead4b2208"
        }
      ]
    }
  }
inventory/prod/team/all.json.gz: !!binary |
  H4sIAAAJbogE/6ySP47cNhjF+zkF8cqEXJOUKFIEUhjp0yRIEe8WFPlpRlj9g0iN11joLL
  lFLuCLBbCd2FtsNdt+5MfH93vv+cQYcrzQFP6kLQ/LDM/wuIwjxXKX6PruqsK4XoICPzGG
  OO650AbPsG5L+ja8UHzM+wTPYOsmJhel00nG2jjTK2N6K2NtOrKGAmmjlXO9NDZVPclWdV
  YaCqnutJbu64tDoenXZZ8LPKu/TOhpXbZC6X2BZ9BSN0Jpoc0fynpZe9389XUzLtM6UiF4
  VradvuzG5UpbOBM8+3BijLFnlLCdqfwWJspriASPQmEC/+EAHmFdMzjmH679BI5cQiH471
  rHibGH/z+e30InhRK+ScPj90+50ORTB47ztuwrPOgpTOtId3GZwHH9Lz1cFTgehznB4/26
  gmMfEjxkV3daNUEkI7VwtmqFI+uEU7qPfR1MSxocoZRt6PZCGf4ZwxTOBI/UCQWOaxh3yv
  DPCHfduwjfSmlV22pT21q2bcVxCWMPL+8MxzjkAv9h3seR4xNlcPyiflbgOG+f//n8N93P
  93i6Bx6O4+C3JvOS2DCFM42U8w3ElK2UtCmJJKtWuBSMCCpF0ZGNqq2SNXX9GrF5H8eDg7
  Zt2V6QnBd2DeNOeAPL+bKs30sSw1Zu6EdyJjTBtaLVnROOQhJt3zcimTpWSmnb2+7VfsSw
  FaHe3tNH6m6w1EprYht7QZWshdOyF65zjXAVmUbGZJwxr1r6SJ3QOI4TYw+n4/TvAFjb2g
  cqBQAA
