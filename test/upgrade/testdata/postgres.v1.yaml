dump.sql: |
  SET statement_timeout = 0;
  SET lock_timeout = 0;
  SET idle_in_transaction_session_timeout = 0;
  SET transaction_timeout = 0;
  SET client_encoding = 'UTF8';
  SET standard_conforming_strings = on;
  SELECT pg_catalog.set_config('search_path', '', false);
  SET check_function_bodies = false;
  SET xmloption = content;
  SET client_min_messages = warning;
  SET row_security = off;
  CREATE FUNCTION public.items_edited() RETURNS trigger
      LANGUAGE plpgsql
      AS $$BEGIN NEW.row_hash := 'edited'; RETURN NEW; END$$;
  SET default_tablespace = '';
  SET default_table_access_method = heap;
  CREATE TABLE public.items (
      cluster text NOT NULL,
      inventory_namespace text NOT NULL,
      inventory_name text NOT NULL,
      target_namespace text NOT NULL,
      target_name text NOT NULL,
      source_uid text NOT NULL,
      resource_namespace text NOT NULL,
      resource_name text NOT NULL,
      api_group text NOT NULL,
      kind text NOT NULL,
      payload jsonb NOT NULL,
      row_hash text NOT NULL,
      exported_at timestamp with time zone NOT NULL
  );
  CREATE TABLE public.items_coverage (
      cluster text NOT NULL,
      inventory_namespace text NOT NULL,
      inventory_name text NOT NULL,
      target_namespace text NOT NULL,
      target_name text NOT NULL,
      namespace text NOT NULL,
      state text NOT NULL,
      reason text NOT NULL,
      checked_at timestamp with time zone NOT NULL,
      since timestamp with time zone NOT NULL
  );
  CREATE TABLE public.items_coverage_history (
      cluster text NOT NULL,
      inventory_namespace text NOT NULL,
      inventory_name text NOT NULL,
      target_namespace text NOT NULL,
      target_name text NOT NULL,
      namespace text NOT NULL,
      state text NOT NULL,
      reason text NOT NULL,
      checked_at timestamp with time zone NOT NULL,
      valid_from timestamp with time zone NOT NULL,
      valid_to timestamp with time zone
  );
  CREATE TABLE public.items_history (
      cluster text NOT NULL,
      inventory_namespace text NOT NULL,
      inventory_name text NOT NULL,
      target_namespace text NOT NULL,
      target_name text NOT NULL,
      source_uid text NOT NULL,
      resource_namespace text NOT NULL,
      resource_name text NOT NULL,
      api_group text NOT NULL,
      kind text NOT NULL,
      payload jsonb NOT NULL,
      row_hash text NOT NULL,
      valid_from timestamp with time zone NOT NULL,
      valid_to timestamp with time zone
  );
  CREATE TABLE public.items_inventories (
      cluster text NOT NULL,
      inventory_namespace text NOT NULL,
      inventory_name text NOT NULL,
      writer jsonb NOT NULL,
      revision bigint NOT NULL,
      first_at timestamp with time zone NOT NULL,
      last_at timestamp with time zone NOT NULL,
      history_since timestamp with time zone
  );
  CREATE TABLE public.items_runs (
      cluster text NOT NULL,
      inventory_namespace text NOT NULL,
      inventory_name text NOT NULL,
      first_at timestamp with time zone NOT NULL,
      last_at timestamp with time zone NOT NULL
  );
  CREATE TABLE public.items_schema (
      version integer NOT NULL
  );
  INSERT INTO public.items VALUES ('prod', 'team', 'all', 'team', 'apps', '0b4b216a-d502-8739-8e78-812fcf4a59e2', 'data', 'System:db', 'example.com', 'App', '{"uid": "0b4b216a-d502-8739-8e78-812fcf4a59e2", "kind": "App", "name": "System:db", "group": "example.com", "version": "v1", "namespace": "data", "attributes": {"image": "db-1", "values": {"half": 0.5, "list": [null, "yes", "=1+1", "größe\n\"x\""], "a.b/c": 9007199254740993}}, "targetName": "apps", "targetNamespace": "team"}', '7cd52755893464eefb8eda4a7d1f610439eb791745ad962d2c57370efa085632', '2026-12-25 17:04:20.736535+00');
  INSERT INTO public.items VALUES ('prod', 'team', 'all', 'team', 'apps', '173107dd-d039-8da5-a1dc-be7c193d7544', 'data', 'imageless', 'example.com', 'App', '{"uid": "173107dd-d039-8da5-a1dc-be7c193d7544", "kind": "App", "name": "imageless", "group": "example.com", "errors": {"image": "no value"}, "version": "v1", "namespace": "data", "attributes": {"image": null}, "targetName": "apps", "targetNamespace": "team"}', '3c1f0e94f60c5d7236f1053ee7c6825bce7c0f77c259b068038ff8379ffd9752', '2026-12-25 17:04:20.736535+00');
  INSERT INTO public.items VALUES ('prod', 'team', 'all', 'team', 'apps', 'd85a6a89-92b8-8ead-9ff6-d54c31127f7b', 'shop', 'cart', 'example.com', 'App', '{"uid": "d85a6a89-92b8-8ead-9ff6-d54c31127f7b", "kind": "App", "name": "cart", "group": "example.com", "version": "v1", "namespace": "shop", "attributes": {"image": "cart-1"}, "targetName": "apps", "targetNamespace": "team"}', '02c3436dc8ea7f8e2a8b534f7e12b6c229ec1a7bbaad9eba61283b978342656f', '2026-12-25 17:04:20.736535+00');
  INSERT INTO public.items VALUES ('prod', 'team', 'all', 'team', 'apps', '9075c9cf-e304-820f-8b86-83e560cd5855', 'shop', 'web', 'example.com', 'App', '{"uid": "9075c9cf-e304-820f-8b86-83e560cd5855", "kind": "App", "name": "web", "group": "example.com", "version": "v1", "namespace": "shop", "attributes": {"image": "web-2"}, "targetName": "apps", "targetNamespace": "team"}', 'b8b55f683aa58269020a2c97e1634d3c7bd17e7e2da2eeae780c05809002cf15', '2026-12-25 17:04:21.02254+00');
  INSERT INTO public.items_coverage VALUES ('prod', 'team', 'all', 'team', 'apps', '*', 'complete', '', '2026-12-25 17:04:21.0424+00', '2026-12-25 17:04:20.736535+00');
  INSERT INTO public.items_coverage_history VALUES ('prod', 'team', 'all', 'team', 'apps', '*', 'complete', '', '2026-12-25 17:04:21.0424+00', '2026-12-25 17:04:20.736535+00', NULL);
  INSERT INTO public.items_history VALUES ('prod', 'team', 'all', 'team', 'apps', '0b4b216a-d502-8739-8e78-812fcf4a59e2', 'data', 'System:db', 'example.com', 'App', '{"uid": "0b4b216a-d502-8739-8e78-812fcf4a59e2", "kind": "App", "name": "System:db", "group": "example.com", "version": "v1", "namespace": "data", "attributes": {"image": "db-1", "values": {"half": 0.5, "list": [null, "yes", "=1+1", "größe\n\"x\""], "a.b/c": 9007199254740993}}, "targetName": "apps", "targetNamespace": "team"}', '7cd52755893464eefb8eda4a7d1f610439eb791745ad962d2c57370efa085632', '2026-12-25 17:04:20.736535+00', NULL);
  INSERT INTO public.items_history VALUES ('prod', 'team', 'all', 'team', 'apps', '173107dd-d039-8da5-a1dc-be7c193d7544', 'data', 'imageless', 'example.com', 'App', '{"uid": "173107dd-d039-8da5-a1dc-be7c193d7544", "kind": "App", "name": "imageless", "group": "example.com", "errors": {"image": "no value"}, "version": "v1", "namespace": "data", "attributes": {"image": null}, "targetName": "apps", "targetNamespace": "team"}', '3c1f0e94f60c5d7236f1053ee7c6825bce7c0f77c259b068038ff8379ffd9752', '2026-12-25 17:04:20.736535+00', NULL);
  INSERT INTO public.items_history VALUES ('prod', 'team', 'all', 'team', 'apps', 'd85a6a89-92b8-8ead-9ff6-d54c31127f7b', 'shop', 'cart', 'example.com', 'App', '{"uid": "d85a6a89-92b8-8ead-9ff6-d54c31127f7b", "kind": "App", "name": "cart", "group": "example.com", "version": "v1", "namespace": "shop", "attributes": {"image": "cart-1"}, "targetName": "apps", "targetNamespace": "team"}', '02c3436dc8ea7f8e2a8b534f7e12b6c229ec1a7bbaad9eba61283b978342656f', '2026-12-25 17:04:20.736535+00', NULL);
  INSERT INTO public.items_history VALUES ('prod', 'team', 'all', 'team', 'apps', '16c90a85-ef8c-8a5a-819f-c4995e3485d8', 'shop', 'old', 'example.com', 'App', '{"uid": "16c90a85-ef8c-8a5a-819f-c4995e3485d8", "kind": "App", "name": "old", "group": "example.com", "version": "v1", "namespace": "shop", "attributes": {"image": "old-1"}, "targetName": "apps", "targetNamespace": "team"}', '46084419edbdb6f0c2aea3e5064e4e917d5a39e015cc842c4e3fac3f316a841b', '2026-12-25 17:04:20.736535+00', '2026-12-25 17:04:21.02254+00');
  INSERT INTO public.items_history VALUES ('prod', 'team', 'all', 'team', 'apps', '9075c9cf-e304-820f-8b86-83e560cd5855', 'shop', 'web', 'example.com', 'App', '{"uid": "9075c9cf-e304-820f-8b86-83e560cd5855", "kind": "App", "name": "web", "group": "example.com", "version": "v1", "namespace": "shop", "attributes": {"image": "web-1"}, "targetName": "apps", "targetNamespace": "team"}', '7f19d734e18f2241daad9eff3c2fa8ae598875f6eb92345b864a14f7b22c7fac', '2026-12-25 17:04:20.736535+00', '2026-12-25 17:04:21.02254+00');
  INSERT INTO public.items_history VALUES ('prod', 'team', 'all', 'team', 'apps', '9075c9cf-e304-820f-8b86-83e560cd5855', 'shop', 'web', 'example.com', 'App', '{"uid": "9075c9cf-e304-820f-8b86-83e560cd5855", "kind": "App", "name": "web", "group": "example.com", "version": "v1", "namespace": "shop", "attributes": {"image": "web-2"}, "targetName": "apps", "targetNamespace": "team"}', 'b8b55f683aa58269020a2c97e1634d3c7bd17e7e2da2eeae780c05809002cf15', '2026-12-25 17:04:21.02254+00', NULL);
  INSERT INTO public.items_inventories VALUES ('prod', 'team', 'all', '{"id": "files", "kind": "files"}', 2, '2026-12-25 17:04:20.736535+00', '2026-12-25 17:04:21.0424+00', '2026-12-25 17:04:20.736535+00');
  INSERT INTO public.items_runs VALUES ('prod', 'team', 'all', '2026-12-25 17:04:20.736535+00', '2026-12-25 17:04:20.736535+00');
  INSERT INTO public.items_runs VALUES ('prod', 'team', 'all', '2026-12-25 17:04:21.02254+00', '2026-12-25 17:04:21.0424+00');
  INSERT INTO public.items_schema VALUES (1);
  ALTER TABLE ONLY public.items_coverage
      ADD CONSTRAINT items_coverage_pkey PRIMARY KEY (cluster, inventory_namespace, inventory_name, target_namespace, target_name, namespace);
  ALTER TABLE ONLY public.items_inventories
      ADD CONSTRAINT items_inventories_pkey PRIMARY KEY (cluster, inventory_namespace, inventory_name);
  ALTER TABLE ONLY public.items
      ADD CONSTRAINT items_pkey PRIMARY KEY (cluster, inventory_namespace, inventory_name, target_namespace, target_name, source_uid);
  ALTER TABLE ONLY public.items_runs
      ADD CONSTRAINT items_runs_pkey PRIMARY KEY (cluster, inventory_namespace, inventory_name, first_at);
  ALTER TABLE ONLY public.items_schema
      ADD CONSTRAINT items_schema_pkey PRIMARY KEY (version);
  CREATE INDEX items_coverage_by_end ON public.items_coverage_history USING btree (valid_to) WHERE (valid_to IS NOT NULL);
  CREATE UNIQUE INDEX items_coverage_current ON public.items_coverage_history USING btree (cluster, inventory_namespace, inventory_name, target_namespace, target_name, namespace) WHERE (valid_to IS NULL);
  CREATE INDEX items_history_by_end ON public.items_history USING btree (valid_to) WHERE (valid_to IS NOT NULL);
  CREATE INDEX items_history_by_name ON public.items_history USING btree (resource_namespace, resource_name);
  CREATE INDEX items_history_by_start ON public.items_history USING btree (valid_from);
  CREATE UNIQUE INDEX items_history_current ON public.items_history USING btree (cluster, inventory_namespace, inventory_name, target_namespace, target_name, source_uid) WHERE (valid_to IS NULL);
  CREATE TRIGGER edited BEFORE UPDATE ON public.items FOR EACH ROW WHEN (((old.row_hash = new.row_hash) AND ((old.target_namespace <> new.target_namespace) OR (old.target_name <> new.target_name) OR (old.source_uid <> new.source_uid) OR (old.resource_namespace <> new.resource_namespace) OR (old.resource_name <> new.resource_name) OR (old.api_group <> new.api_group) OR (old.kind <> new.kind) OR (old.payload <> new.payload)))) EXECUTE FUNCTION public.items_edited();
versions.csv: "cluster,inventory,target,id,uid,attributes,errors,valid_from,valid_to\r\nprod,team/all,team/apps,app.example.com:data/System:db,0b4b216a-d502-8739-8e78-812fcf4a59e2,\"{\"\"image\"\":\"\"db-1\"\",\"\"values\"\":{\"\"a.b/c\"\":9007199254740993,\"\"half\"\":0.5,\"\"list\"\":[null,\"\"yes\"\",\"\"=1+1\"\",\"\"größe\\n\\\"\"x\\\"\"\"\"]}}\",,2026-12-25T17:04:20.736535Z,\r\nprod,team/all,team/apps,app.example.com:data/imageless,173107dd-d039-8da5-a1dc-be7c193d7544,\"{\"\"image\"\":null}\",\"{\"\"image\"\":\"\"no value\"\"}\",2026-12-25T17:04:20.736535Z,\r\nprod,team/all,team/apps,app.example.com:shop/cart,d85a6a89-92b8-8ead-9ff6-d54c31127f7b,\"{\"\"image\"\":\"\"cart-1\"\"}\",,2026-12-25T17:04:20.736535Z,\r\nprod,team/all,team/apps,app.example.com:shop/old,16c90a85-ef8c-8a5a-819f-c4995e3485d8,\"{\"\"image\"\":\"\"old-1\"\"}\",,2026-12-25T17:04:20.736535Z,2026-12-25T17:04:21.022540Z\r\nprod,team/all,team/apps,app.example.com:shop/web,9075c9cf-e304-820f-8b86-83e560cd5855,\"{\"\"image\"\":\"\"web-1\"\"}\",,2026-12-25T17:04:20.736535Z,2026-12-25T17:04:21.022540Z\r\nprod,team/all,team/apps,app.example.com:shop/web,9075c9cf-e304-820f-8b86-83e560cd5855,\"{\"\"image\"\":\"\"web-2\"\"}\",,2026-12-25T17:04:21.022540Z,\r\n"
