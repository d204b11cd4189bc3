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
      "stem": "inventory/prod/team/all",
      "extension": ".json",
      "settings": "8eb7b3b4a4bcf8a3",
      "parts": [
        {
          "path": "inventory/prod/team/all.json",
          "sha256": "6768fbd01cfcb60d9d35d20963d4de4e52556682d176bef6339c7532ecd57aa3",
          "itemCount": 4,
          "checksum": "746cd8c082d0c4585f155f70c45be75eae252188f057d3fe091b705ead4b2208"
        }
      ]
    }
  }
inventory/prod/team/all.json: |
  {
    "schemaVersion": "kollect.dev/v1alpha1",
    "cluster": "prod",
    "checksum": "746cd8c082d0c4585f155f70c45be75eae252188f057d3fe091b705ead4b2208",
    "itemCount": 4,
    "exportedAt": "2026-12-25T17:04:18Z",
    "complete": true,
    "coverage": [
      {"targetNamespace":"team","targetName":"apps","namespace":"*","state":"complete"}
    ],
    "items": [
      {"targetNamespace":"team","targetName":"apps","namespace":"data","name":"System:db","group":"example.com","version":"v1","kind":"App","uid":"0b4b216a-d502-8739-8e78-812fcf4a59e2","attributes":{"image":"db-1","values":{"a.b/c":9007199254740993,"half":0.5,"list":[null,"yes","=1+1","größe\n\"x\""]}}},
      {"targetNamespace":"team","targetName":"apps","namespace":"data","name":"imageless","group":"example.com","version":"v1","kind":"App","uid":"173107dd-d039-8da5-a1dc-be7c193d7544","attributes":{"image":null},"errors":{"image":"no value"}},
      {"targetNamespace":"team","targetName":"apps","namespace":"shop","name":"cart","group":"example.com","version":"v1","kind":"App","uid":"d85a6a89-92b8-8ead-9ff6-d54c31127f7b","attributes":{"image":"cart-1"}},
      {"targetNamespace":"team","targetName":"apps","namespace":"shop","name":"web","group":"example.com","version":"v1","kind":"App","uid":"9075c9cf-e304-820f-8b86-83e560cd5855","attributes":{"image":"web-2"}}
    ]
  }
