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
      "settings": "87c9731e655d2f1a",
      "parts": [
        {
          "path": "inventory/prod/team/all.part-0bb87f9a7664aa78.json",
          "sha256": "6c42c8a2257a2e76cb70c48e40fb9619bfb5cbc67025e0053d8cb5ebc0cfd3a7",
          "itemCount": 1,
          "checksum": "7cd52755893464eefb8eda4a7d1f610439eb791745ad962d2c57370efa085632"
        },
        {
          "path": "inventory/prod/team/all.part-e9275a1971ac0dcd.json",
          "sha256": "9f1a2a7ae080804d43c72d5f672e540e34f4103d651346edc9a09ef83ed5535d",
          "itemCount": 1,
          "checksum": "3c1f0e94f60c5d7236f1053ee7c6825bce7c0f77c259b068038ff8379ffd9752"
        },
        {
          "path": "inventory/prod/team/all.part-70c227413c6ffa05.json",
          "sha256": "4c003ec334142c19f5015f1165e1da9a763bbfd14cbad0dd1fa0801ea81d7b11",
          "itemCount": 1,
          "checksum": "02c3436dc8ea7f8e2a8b534f7e12b6c229ec1a7bbaad9eba61283b978342656f"
        },
        {
          "path": "inventory/prod/team/all.part-d3371ec7f4c05a48.json",
          "sha256": "c00458a19fc89487eccce7b180d30103c5801cba17d0db63a72de401fd8d764e",
          "itemCount": 1,
          "checksum": "b8b55f683aa58269020a2c97e1634d3c7bd17e7e2da2eeae780c05809002cf15"
        }
      ],
      "manifest": {
        "path": "inventory/prod/team/all.manifest.json",
        "sha256": "912ae1e8640dfec1847dcfd2ca041ef69d9503941139eb5eed16a27bde7e05d7"
      }
    }
  }
inventory/prod/team/all.manifest.json: |
  {
    "schemaVersion": "kollect.dev/v1alpha1",
    "cluster": "prod",
    "checksum": "746cd8c082d0c4585f155f70c45be75eae252188f057d3fe091b705ead4b2208",
    "itemCount": 4,
    "exportedAt": "2026-12-25T17:04:25Z",
    "complete": true,
    "coverage": [
      {"targetNamespace":"team","targetName":"apps","namespace":"*","state":"complete"}
    ],
    "parts": [
      {"path":"all.part-0bb87f9a7664aa78.json","itemCount":1,"checksum":"7cd52755893464eefb8eda4a7d1f610439eb791745ad962d2c57370efa085632"},
      {"path":"all.part-e9275a1971ac0dcd.json","itemCount":1,"checksum":"3c1f0e94f60c5d7236f1053ee7c6825bce7c0f77c259b068038ff8379ffd9752"},
      {"path":"all.part-70c227413c6ffa05.json","itemCount":1,"checksum":"02c3436dc8ea7f8e2a8b534f7e12b6c229ec1a7bbaad9eba61283b978342656f"},
      {"path":"all.part-d3371ec7f4c05a48.json","itemCount":1,"checksum":"b8b55f683aa58269020a2c97e1634d3c7bd17e7e2da2eeae780c05809002cf15"}
    ]
  }
inventory/prod/team/all.part-0bb87f9a7664aa78.json: |
  {
    "schemaVersion": "kollect.dev/v1alpha1",
    "cluster": "prod",
    "checksum": "7cd52755893464eefb8eda4a7d1f610439eb791745ad962d2c57370efa085632",
    "itemCount": 1,
    "items": [
      {"targetNamespace":"team","targetName":"apps","namespace":"data","name":"System:db","group":"example.com","version":"v1","kind":"App","uid":"0b4b216a-d502-8739-8e78-812fcf4a59e2","attributes":{"image":"db-1","values":{"a.b/c":9007199254740993,"half":0.5,"list":[null,"yes","=1+1","größe\n\"x\""]}}}
    ]
  }
inventory/prod/team/all.part-70c227413c6ffa05.json: |
  {
    "schemaVersion": "kollect.dev/v1alpha1",
    "cluster": "prod",
    "checksum": "02c3436dc8ea7f8e2a8b534f7e12b6c229ec1a7bbaad9eba61283b978342656f",
    "itemCount": 1,
    "items": [
      {"targetNamespace":"team","targetName":"apps","namespace":"shop","name":"cart","group":"example.com","version":"v1","kind":"App","uid":"d85a6a89-92b8-8ead-9ff6-d54c31127f7b","attributes":{"image":"cart-1"}}
    ]
  }
inventory/prod/team/all.part-d3371ec7f4c05a48.json: |
  {
    "schemaVersion": "kollect.dev/v1alpha1",
    "cluster": "prod",
    "checksum": "b8b55f683aa58269020a2c97e1634d3c7bd17e7e2da2eeae780c05809002cf15",
    "itemCount": 1,
    "items": [
      {"targetNamespace":"team","targetName":"apps","namespace":"shop","name":"web","group":"example.com","version":"v1","kind":"App","uid":"9075c9cf-e304-820f-8b86-83e560cd5855","attributes":{"image":"web-2"}}
    ]
  }
inventory/prod/team/all.part-e9275a1971ac0dcd.json: |
  {
    "schemaVersion": "kollect.dev/v1alpha1",
    "cluster": "prod",
    "checksum": "3c1f0e94f60c5d7236f1053ee7c6825bce7c0f77c259b068038ff8379ffd9752",
    "itemCount": 1,
    "items": [
      {"targetNamespace":"team","targetName":"apps","namespace":"data","name":"imageless","group":"example.com","version":"v1","kind":"App","uid":"173107dd-d039-8da5-a1dc-be7c193d7544","attributes":{"image":null},"errors":{"image":"no value"}}
    ]
  }
