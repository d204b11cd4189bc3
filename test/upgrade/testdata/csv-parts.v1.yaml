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
      "settings": "d2ddb36b0d7d1e5d",
      "columns": [
        "image",
        "values"
      ],
      "parts": [
        {
          "path": "inventory/prod/team/all.part-a512925ecc941ea3.csv",
          "sha256": "654aa7de5ba10a8be870745c3c4043a75121d91ffe20a5414f9e5fd306e438da",
          "rows": {
            "path": "inventory/prod/team/all.part-a512925ecc941ea3.rows.ndjson.gz",
            "sha256": "4fe0218519354800f4d8261b93b38ad99be281e04a0a3442909f1c87aac3174e"
          },
          "itemCount": 1,
          "checksum": "7cd52755893464eefb8eda4a7d1f610439eb791745ad962d2c57370efa085632"
        },
        {
          "path": "inventory/prod/team/all.part-88ae7ca8ae99c187.csv",
          "sha256": "317858b03ff31d6b69dacaeed3067b654c9f209415d125a035bd51f335c5ec76",
          "rows": {
            "path": "inventory/prod/team/all.part-88ae7ca8ae99c187.rows.ndjson.gz",
            "sha256": "0c685e92287e1a621e077d87b06da60fcfc4e414fb9e9b932d45968950fa6754"
          },
          "itemCount": 2,
          "checksum": "3ee25202bef6dd00617c588e65d9391df86829f37d074f2264b833cf233ffcc1"
        },
        {
          "path": "inventory/prod/team/all.part-768fd2aa38b91406.csv",
          "sha256": "0fa3eb53b539e16d380ef40dc9210b4473e95166176973a7bdfc017462259369",
          "rows": {
            "path": "inventory/prod/team/all.part-768fd2aa38b91406.rows.ndjson.gz",
            "sha256": "a5b0d92a258792b48bdc0a5474c4f7faaa54cbd61b7b2e95099db4dce0137d56"
          },
          "itemCount": 1,
          "checksum": "b8b55f683aa58269020a2c97e1634d3c7bd17e7e2da2eeae780c05809002cf15"
        }
      ],
      "manifest": {
        "path": "inventory/prod/team/all.manifest.json",
        "sha256": "f72626e11a756290526ad8cbccf21bd3082538cab05f639a341e0a0e5a443f3c"
      }
    }
  }
inventory/prod/team/all.manifest.json: |
  {
    "schemaVersion": "kollect.dev/v1alpha1",
    "cluster": "prod",
    "checksum": "746cd8c082d0c4585f155f70c45be75eae252188f057d3fe091b705ead4b2208",
    "itemCount": 4,
    "exportedAt": "2026-12-25T17:04:16Z",
    "complete": true,
    "coverage": [
      {"targetNamespace":"team","targetName":"apps","namespace":"*","state":"complete"}
    ],
    "parts": [
      {"path":"all.part-a512925ecc941ea3.csv","itemCount":1,"checksum":"7cd52755893464eefb8eda4a7d1f610439eb791745ad962d2c57370efa085632"},
      {"path":"all.part-88ae7ca8ae99c187.csv","itemCount":2,"checksum":"3ee25202bef6dd00617c588e65d9391df86829f37d074f2264b833cf233ffcc1"},
      {"path":"all.part-768fd2aa38b91406.csv","itemCount":1,"checksum":"b8b55f683aa58269020a2c97e1634d3c7bd17e7e2da2eeae780c05809002cf15"}
    ]
  }
inventory/prod/team/all.part-88ae7ca8ae99c187.csv: "targetNamespace,targetName,namespace,name,group,version,kind,uid,image,values\r\nteam,apps,data,imageless,example.com,v1,App,173107dd-d039-8da5-a1dc-be7c193d7544,,\r\nteam,apps,shop,cart,example.com,v1,App,d85a6a89-92b8-8ead-9ff6-d54c31127f7b,cart-1,\r\n"
inventory/prod/team/all.part-88ae7ca8ae99c187.rows.ndjson.gz: !!binary |
  H4sIAAAJbogE/6TPMW7rMBCE4d6neJiafDAty5TY5QK5w4q7VoiIIkFSRgBBd08TIG5SuZ
  35m29HozJLe6coNZMXODShCPV0wIFyrlBYnzKmRj8THEKkWRapFQpzSVuGg3xRzIv89ylC
  4SGlhrTC4WGg8BlWhsNbzlDYAsPB2M6cLbPmczfqganXZNjrSaw3Y8e2v16hQK2VMG1NKt
  yOEGkWuHVblkNBSkmlwu0IkWaBw5r+PWjZBMdxekFbP1L+1Xoq7QUoDz3daBj1eJkGPQix
  Hu/3m+b+6jtjLvZup7+g8FSaNjiO0/cAxgTdw70BAAA=
inventory/prod/team/all.part-768fd2aa38b91406.csv: "targetNamespace,targetName,namespace,name,group,version,kind,uid,image,values\r\nteam,apps,shop,web,example.com,v1,App,9075c9cf-e304-820f-8b86-83e560cd5855,web-2,\r\n"
inventory/prod/team/all.part-768fd2aa38b91406.rows.ndjson.gz: !!binary |
  H4sIAAAJbogE/0zKQVLDIBhA4b3HeGtwYiuV/jsv4B0I+RsZJWGAtM50enc3XWT73nenhz
  pr/wpZWwlREbqGjNkNhFBKw7DsWPteyzMh3HTEMNd1Kwj6F3L51de4ZgxXrS2tC8L1DcNP
  WiaEz1IwbGlCOA8fLp7jxepxeLf+MFysH/3J+qO60xAn553DEHqvady6NuROymFWhJuO9s
  Dj8fI/ABrgzhrNAAAA
inventory/prod/team/all.part-a512925ecc941ea3.csv: "targetNamespace,targetName,namespace,name,group,version,kind,uid,image,values\r\nteam,apps,data,System:db,example.com,v1,App,0b4b216a-d502-8739-8e78-812fcf4a59e2,db-1,\"{\"\"a.b/c\"\":9007199254740993,\"\"half\"\":0.5,\"\"list\"\":[null,\"\"yes\"\",\"\"=1+1\"\",\"\"größe\\n\\\"\"x\\\"\"\"\"]}\"\r\n"
inventory/prod/team/all.part-a512925ecc941ea3.rows.ndjson.gz: !!binary |
  H4sIAAAJbogE/0zKMVLDMBBG4Z5j/C3rYDk2tnaGggvQUBKKtb0xGiRHY8mZZDI5C7fgAr
  kYDUXa974LsiyT5jcJmqIMCkZWCaC7AYbEmECY79goWf4TGO/nlDXw2IMwLYc1gqEnCdHr
  ZjgEEI66JHeYwTgaEL7dPILxGiMIqxvBKPu6r8yzFGNTVkXXbm3RadsVnan2w76WxmoFgu
  S8uH7NmsAXuCCTgjH2hQHhKH7VBL5ANv3TALZl2Rprq6Zu69LaLeFL/B5cbhqCdymDP+bV
  e8JZEwgv5tGAMC2339uP7uYdTjvg83q9PvwNAD6vsLQtAQAA
