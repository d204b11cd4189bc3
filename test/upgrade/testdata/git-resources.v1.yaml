.kollect/prod/team/all/files/1d/1c.ndjson: |
  {"path":"prod/data/app.example.com/system-db-8524221fedb6e834.yaml","targetNamespace":"team","targetName":"apps","namespace":"data","name":"System:db","group":"example.com","version":"v1","kind":"App","uid":"0b4b216a-d502-8739-8e78-812fcf4a59e2","hash":"7cd52755893464eefb8eda4a7d1f610439eb791745ad962d2c57370efa085632","blob":"4d66c1ca0e641b7685030137cbf6ee23d52f4353","layout":"ed129934"}
.kollect/prod/team/all/files/04/08.ndjson: |
  {"path":"prod/data/app.example.com/imageless.yaml","targetNamespace":"team","targetName":"apps","namespace":"data","name":"imageless","group":"example.com","version":"v1","kind":"App","uid":"173107dd-d039-8da5-a1dc-be7c193d7544","hash":"3c1f0e94f60c5d7236f1053ee7c6825bce7c0f77c259b068038ff8379ffd9752","blob":"4c8c9497d20319233dcfc95351ac8abea1892155","layout":"ed129934"}
.kollect/prod/team/all/files/08/10.ndjson: |
  {"path":"prod/shop/app.example.com/web.yaml","targetNamespace":"team","targetName":"apps","namespace":"shop","name":"web","group":"example.com","version":"v1","kind":"App","uid":"9075c9cf-e304-820f-8b86-83e560cd5855","hash":"b8b55f683aa58269020a2c97e1634d3c7bd17e7e2da2eeae780c05809002cf15","blob":"d346a6d88574b3f3f3d13c30f1b982c6c057467e","layout":"ed129934"}
.kollect/prod/team/all/files/09/11.ndjson: |
  {"path":"prod/shop/app.example.com/cart.yaml","targetNamespace":"team","targetName":"apps","namespace":"shop","name":"cart","group":"example.com","version":"v1","kind":"App","uid":"d85a6a89-92b8-8ead-9ff6-d54c31127f7b","hash":"02c3436dc8ea7f8e2a8b534f7e12b6c229ec1a7bbaad9eba61283b978342656f","blob":"55bce1018d8a84ac7bc275c6959f7b65ee5d585e","layout":"ed129934"}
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
    ]
  }
prod/data/app.example.com/imageless.yaml: |
  attributes:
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
prod/data/app.example.com/system-db-8524221fedb6e834.yaml: |
  attributes:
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
prod/shop/app.example.com/cart.yaml: |
  attributes:
    image: cart-1
  group: example.com
  kind: App
  name: cart
  namespace: shop
  targetName: apps
  targetNamespace: team
  uid: d85a6a89-92b8-8ead-9ff6-d54c31127f7b
  version: v1
prod/shop/app.example.com/web.yaml: |
  attributes:
    image: web-2
  group: example.com
  kind: App
  name: web
  namespace: shop
  targetName: apps
  targetNamespace: team
  uid: 9075c9cf-e304-820f-8b86-83e560cd5855
  version: v1
