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
      "format": "yaml",
      "stem": "inventory/prod/team/all",
      "extension": ".yaml",
      "settings": "72ca0d9dec84af9e",
      "parts": [
        {
          "path": "inventory/prod/team/all.yaml",
          "sha256": "5628287785a0275de5039471520633c104ebd1c05cc142cffb4dd4ccbfd74eea",
          "itemCount": 4,
          "checksum": "746cd8c082d0c4585f155f70c45be75eae252188f057d3fe091b705ead4b2208"
        }
      ]
    }
  }
inventory/prod/team/all.yaml: |
  - attributes:
      image: db-1
      values:
        a.b/c: 9007199254740993
        half: 0.5
        list:
          - null
          - "yes"
          - "=1+1"
          - |-
            größe
            "x"
    group: example.com
    kind: App
    name: System:db
    namespace: data
    targetName: apps
    targetNamespace: team
    uid: "0b4b216a-d502-8739-8e78-812fcf4a59e2"
    version: v1
  - attributes:
      image: null
    errors:
      image: no value
    group: example.com
    kind: App
    name: imageless
    namespace: data
    targetName: apps
    targetNamespace: team
    uid: 173107dd-d039-8da5-a1dc-be7c193d7544
    version: v1
  - attributes:
      image: cart-1
    group: example.com
    kind: App
    name: cart
    namespace: shop
    targetName: apps
    targetNamespace: team
    uid: d85a6a89-92b8-8ead-9ff6-d54c31127f7b
    version: v1
  - attributes:
      image: web-2
    group: example.com
    kind: App
    name: web
    namespace: shop
    targetName: apps
    targetNamespace: team
    uid: 9075c9cf-e304-820f-8b86-83e560cd5855
    version: v1
