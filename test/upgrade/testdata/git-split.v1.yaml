.kollect/prod/team/all/files/1d/1c.ndjson: |
  {"path":"prod/data/app.example.com/system-db-8524221fedb6e834.json","targetNamespace":"team","targetName":"apps","namespace":"data","name":"System:db","group":"example.com","version":"v1","kind":"App","uid":"0b4b216a-d502-8739-8e78-812fcf4a59e2","hash":"7cd52755893464eefb8eda4a7d1f610439eb791745ad962d2c57370efa085632","blob":"9b445fa7bf56766671adc1072733295df3fe8d27","layout":"adfffb22"}
.kollect/prod/team/all/files/04/08.ndjson: |
  {"path":"prod/data/app.example.com/imageless.json","targetNamespace":"team","targetName":"apps","namespace":"data","name":"imageless","group":"example.com","version":"v1","kind":"App","uid":"173107dd-d039-8da5-a1dc-be7c193d7544","hash":"3c1f0e94f60c5d7236f1053ee7c6825bce7c0f77c259b068038ff8379ffd9752","blob":"4fa08d91c193fa5b0b12e2b9199844ddb232790d","layout":"adfffb22"}
.kollect/prod/team/all/files/08/10.ndjson: |
  {"path":"prod/shop/app.example.com/web.json","targetNamespace":"team","targetName":"apps","namespace":"shop","name":"web","group":"example.com","version":"v1","kind":"App","uid":"9075c9cf-e304-820f-8b86-83e560cd5855","hash":"b8b55f683aa58269020a2c97e1634d3c7bd17e7e2da2eeae780c05809002cf15","blob":"0995ad7becc6b54453a9b62fe25032c1636cfd86","layout":"adfffb22"}
.kollect/prod/team/all/files/09/11.ndjson: |
  {"path":"prod/shop/app.example.com/cart.json","targetNamespace":"team","targetName":"apps","namespace":"shop","name":"cart","group":"example.com","version":"v1","kind":"App","uid":"d85a6a89-92b8-8ead-9ff6-d54c31127f7b","hash":"02c3436dc8ea7f8e2a8b534f7e12b6c229ec1a7bbaad9eba61283b978342656f","blob":"000d70c7f88d748800c472b611827540d868fb40","layout":"adfffb22"}
.kollect/prod/team/all/index: |
  inventory/prod/team/all.json
  inventory/prod/team/all.json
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
inventory/prod/team/all.json: |
  {
    "schemaVersion": "kollect.dev/v1alpha1",
    "cluster": "prod",
    "itemCount": 4,
    "checksum": "746cd8c082d0c4585f155f70c45be75eae252188f057d3fe091b705ead4b2208",
    "paths": [
      "prod/data/app.example.com/imageless.json",
      "prod/data/app.example.com/system-db-8524221fedb6e834.json",
      "prod/shop/app.example.com/cart.json",
      "prod/shop/app.example.com/web.json"
    ]
  }
prod/data/app.example.com/imageless.json: |
  {
    "targetNamespace": "team",
    "targetName": "apps",
    "namespace": "data",
    "name": "imageless",
    "group": "example.com",
    "version": "v1",
    "kind": "App",
    "uid": "173107dd-d039-8da5-a1dc-be7c193d7544",
    "attributes": {
      "image": null
    },
    "errors": {
      "image": "no value"
    }
  }
prod/data/app.example.com/system-db-8524221fedb6e834.json: |
  {
    "targetNamespace": "team",
    "targetName": "apps",
    "namespace": "data",
    "name": "System:db",
    "group": "example.com",
    "version": "v1",
    "kind": "App",
    "uid": "0b4b216a-d502-8739-8e78-812fcf4a59e2",
    "attributes": {
      "image": "db-1",
      "values": {
        "a.b/c": 9007199254740993,
        "half": 0.5,
        "list": [
          null,
          "yes",
          "=1+1",
          "größe\n\"x\""
        ]
      }
    }
  }
prod/shop/app.example.com/cart.json: |
  {
    "targetNamespace": "team",
    "targetName": "apps",
    "namespace": "shop",
    "name": "cart",
    "group": "example.com",
    "version": "v1",
    "kind": "App",
    "uid": "d85a6a89-92b8-8ead-9ff6-d54c31127f7b",
    "attributes": {
      "image": "cart-1"
    }
  }
prod/shop/app.example.com/web.json: |
  {
    "targetNamespace": "team",
    "targetName": "apps",
    "namespace": "shop",
    "name": "web",
    "group": "example.com",
    "version": "v1",
    "kind": "App",
    "uid": "9075c9cf-e304-820f-8b86-83e560cd5855",
    "attributes": {
      "image": "web-2"
    }
  }
