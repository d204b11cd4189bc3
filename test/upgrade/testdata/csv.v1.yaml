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
      "format": "csv",
      "stem": "inventory/prod/team/all",
      "extension": ".csv",
      "settings": "4a81a717f5ff8a17",
      "columns": [
        "image",
        "values"
      ],
      "parts": [
        {
          "path": "inventory/prod/team/all.csv",
          "sha256": "85d772555e62ae495f97821ff5c6e2b5d5091ea41e194d191c42ec8aa4343164",
          "rows": {
            "path": "inventory/prod/team/all.rows.ndjson.gz",
            "sha256": "ceb66c920fea1070db825cc29be3980826bea484cd34c4cab21ec2b756347305"
          },
          "itemCount": 4,
          "checksum": "746cd8c082d0c4585f155f70c45be75eae252188f057d3fe091b705ead4b2208"
        }
      ],
      "manifest": {
        "path": "inventory/prod/team/all.manifest.json",
        "sha256": "07abb421a8f6ca0a0e3ebebcae14bc20412315d3f97a4e5b1a33fd79b5ac3473"
      }
    }
  }
inventory/prod/team/all.csv: "targetNamespace,targetName,namespace,name,group,version,kind,uid,image,values\r\nteam,apps,data,System:db,example.com,v1,App,0b4b216a-d502-8739-8e78-812fcf4a59e2,db-1,\"{\"\"a.b/c\"\":9007199254740993,\"\"half\"\":0.5,\"\"list\"\":[null,\"\"yes\"\",\"\"=1+1\"\",\"\"größe\\n\\\"\"x\\\"\"\"\"]}\"\r\nteam,apps,data,imageless,example.com,v1,App,173107dd-d039-8da5-a1dc-be7c193d7544,,\r\nteam,apps,shop,cart,example.com,v1,App,d85a6a89-92b8-8ead-9ff6-d54c31127f7b,cart-1,\r\nteam,apps,shop,web,example.com,v1,App,9075c9cf-e304-820f-8b86-83e560cd5855,web-2,\r\n"
inventory/prod/team/all.manifest.json: |
  {
    "schemaVersion": "kollect.dev/v1alpha1",
    "cluster": "prod",
    "checksum": "746cd8c082d0c4585f155f70c45be75eae252188f057d3fe091b705ead4b2208",
    "itemCount": 4,
    "exportedAt": "2026-12-25T17:04:24Z",
    "complete": true,
    "coverage": [
      {"targetNamespace":"team","targetName":"apps","namespace":"*","state":"complete"}
    ],
    "parts": [
      {"path":"all.csv","itemCount":4,"checksum":"746cd8c082d0c4585f155f70c45be75eae252188f057d3fe091b705ead4b2208"}
    ]
  }
inventory/prod/team/all.rows.ndjson.gz: !!binary |
  H4sIAAAJbogE/6ySPW7cOhRGe6/i4WsfOSElcUQSSJENpEmZSXFJXo2F6A8iNbYx0Fqyi2
  zAGwsQBIhTTDVu7/2ac3CuKLSeuXymkfNCkeFRmEaINw940LJkCExvZokK/TnB48tLLjz6
  FCBwXudtgQc/07gMfIjzCIELr7mfJ3hcNAS+91OCx6dlgcDWJ3io0IRKH0kmoypp29pJy6
  2VVldd7BoyjisIUClrH7bCGf6KfqQzwyMFqSFwoWHjDH8FHcKHCO+UarVzlWnaRjlXCzzS
  0MGrgxEY+lzgv07bMAi8cIbAR/2/hsB5ff35+oNP0wnPJ+Dbvu8P7yarH+nMA+d8hyzd1l
  q1KcmkaidtIiNJpygDt1G7OrWmaW7JmrZh2AV4Xef1H4nT/N9vgbiPNj/Oy980Iq3ljiqS
  NXQk66SrgpWWKUnXdUeZTBNrrau2a8PNKiKtRep3xXnicAeNU62JLnaSa9VIW6lO2mCP0t
  ZsjiomY425SfPEQVbY94dfAwAwklc7twMAAA==
