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
      "format": "ndjson",
      "stem": "inventory/prod/team/all",
      "extension": ".ndjson",
      "settings": "88a03074b1dbbbe5",
      "parts": [
        {
          "path": "inventory/prod/team/all.part-0ead19d3f1821b9d.ndjson",
          "sha256": "1e31f84c318d8bf619e37664c0795eba70a0dbf94fe1fd84e1179af1279b1e09",
          "itemCount": 1,
          "checksum": "7cd52755893464eefb8eda4a7d1f610439eb791745ad962d2c57370efa085632"
        },
        {
          "path": "inventory/prod/team/all.part-5a3dd882a648e104.ndjson",
          "sha256": "8a83cfd45890fd8edd50b510adcc1ab264c41d965e4f0a0082bd0311ce143e53",
          "itemCount": 1,
          "checksum": "3c1f0e94f60c5d7236f1053ee7c6825bce7c0f77c259b068038ff8379ffd9752"
        },
        {
          "path": "inventory/prod/team/all.part-36936123fa397a29.ndjson",
          "sha256": "5ed583a500335559b18ab34d40278972b623434c6a859ae7a2c855c4e476f1b1",
          "itemCount": 1,
          "checksum": "02c3436dc8ea7f8e2a8b534f7e12b6c229ec1a7bbaad9eba61283b978342656f"
        },
        {
          "path": "inventory/prod/team/all.part-e617840e43ea8608.ndjson",
          "sha256": "5cd64626490417999aa1fa8791f632f0d45cc5d04de3998b1e71ee9bd13fd977",
          "itemCount": 1,
          "checksum": "b8b55f683aa58269020a2c97e1634d3c7bd17e7e2da2eeae780c05809002cf15"
        }
      ],
      "manifest": {
        "path": "inventory/prod/team/all.manifest.json",
        "sha256": "a5d056e2ea2096c40fd1dd269f973021b190465b9fb2f723030b2aa5bf0d3ee0"
      }
    }
  }
inventory/prod/team/all.manifest.json: |
  {
    "schemaVersion": "kollect.dev/v1alpha1",
    "cluster": "prod",
    "checksum": "746cd8c082d0c4585f155f70c45be75eae252188f057d3fe091b705ead4b2208",
    "itemCount": 4,
    "exportedAt": "2026-12-25T17:04:23Z",
    "complete": true,
    "coverage": [
      {"targetNamespace":"team","targetName":"apps","namespace":"*","state":"complete"}
    ],
    "parts": [
      {"path":"all.part-0ead19d3f1821b9d.ndjson","itemCount":1,"checksum":"7cd52755893464eefb8eda4a7d1f610439eb791745ad962d2c57370efa085632"},
      {"path":"all.part-5a3dd882a648e104.ndjson","itemCount":1,"checksum":"3c1f0e94f60c5d7236f1053ee7c6825bce7c0f77c259b068038ff8379ffd9752"},
      {"path":"all.part-36936123fa397a29.ndjson","itemCount":1,"checksum":"02c3436dc8ea7f8e2a8b534f7e12b6c229ec1a7bbaad9eba61283b978342656f"},
      {"path":"all.part-e617840e43ea8608.ndjson","itemCount":1,"checksum":"b8b55f683aa58269020a2c97e1634d3c7bd17e7e2da2eeae780c05809002cf15"}
    ]
  }
inventory/prod/team/all.part-0ead19d3f1821b9d.ndjson: |
  {"targetNamespace":"team","targetName":"apps","namespace":"data","name":"System:db","group":"example.com","version":"v1","kind":"App","uid":"0b4b216a-d502-8739-8e78-812fcf4a59e2","attributes":{"image":"db-1","values":{"a.b/c":9007199254740993,"half":0.5,"list":[null,"yes","=1+1","größe\n\"x\""]}}}
inventory/prod/team/all.part-5a3dd882a648e104.ndjson: |
  {"targetNamespace":"team","targetName":"apps","namespace":"data","name":"imageless","group":"example.com","version":"v1","kind":"App","uid":"173107dd-d039-8da5-a1dc-be7c193d7544","attributes":{"image":null},"errors":{"image":"no value"}}
inventory/prod/team/all.part-36936123fa397a29.ndjson: |
  {"targetNamespace":"team","targetName":"apps","namespace":"shop","name":"cart","group":"example.com","version":"v1","kind":"App","uid":"d85a6a89-92b8-8ead-9ff6-d54c31127f7b","attributes":{"image":"cart-1"}}
inventory/prod/team/all.part-e617840e43ea8608.ndjson: |
  {"targetNamespace":"team","targetName":"apps","namespace":"shop","name":"web","group":"example.com","version":"v1","kind":"App","uid":"9075c9cf-e304-820f-8b86-83e560cd5855","attributes":{"image":"web-2"}}
