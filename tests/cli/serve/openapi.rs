//! Checks that the server and its OpenAPI specification agree, in both directions.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::{Response, Server, lichess::GAMES};

struct OpenApiSpec(Value);

#[derive(Clone, Copy, PartialEq, Eq)]
enum ParameterSet {
    Required,
    All,
}

impl OpenApiSpec {
    fn resolve_ref<'a>(&'a self, value: &'a Value) -> &'a Value {
        value["$ref"].as_str().map_or(value, |target| self.resolve_ref(self.0.pointer(&target[1..]).unwrap()))
    }

    /// Merges the parts of an `allOf` of objects into one object schema.
    fn merge_parts(&self, schema: &Value) -> Value {
        let schema = self.resolve_ref(schema);
        let Some(parts) = schema["allOf"].as_array() else { return schema.clone() };
        let mut properties = Map::new();
        let mut required = Vec::new();
        for part in parts.iter().map(|part| self.merge_parts(part)) {
            properties.extend(part["properties"].as_object().unwrap().clone());
            required.extend(part["required"].as_array().into_iter().flatten().cloned());
        }
        json!({ "type": "object", "properties": properties, "required": required })
    }

    /// Validates `value` against `schema`, supporting the subset of JSON Schema that the specification uses.
    fn validate_value(&self, schema: &Value, value: &Value) -> Result<(), String> {
        let schema = self.resolve_ref(schema);
        let get_array = |name: &str| schema[name].as_array().cloned().unwrap_or_else(|| vec![schema[name].clone()]);
        if schema.get("oneOf").is_some() {
            let matches_one_variant =
                get_array("oneOf").iter().filter(|variant| self.validate_value(variant, value).is_ok()).count() == 1;
            return if matches_one_variant { Ok(()) } else { Err(format!("{value} does not match schema {schema}")) };
        }
        if schema.get("allOf").is_some() {
            return self.validate_value(&self.merge_parts(schema), value);
        }
        let has_type = |name: &Value| match name.as_str() {
            Some("null") => value.is_null(),
            Some("boolean") => value.is_boolean(),
            Some("integer") => value.is_i64(),
            Some("number") => value.is_number(),
            Some("string") => value.is_string(),
            Some("array") => value.is_array(),
            Some("object") => value.is_object(),
            _ => false,
        };
        let is_missing = |name: &Value| name.as_str().is_some_and(|name| value.get(name).is_none());
        let is_listed = schema.get("enum").is_none() || get_array("enum").contains(value);
        if !get_array("type").iter().any(has_type) || !is_listed || get_array("required").iter().any(is_missing) {
            return Err(format!("{value} does not match schema {schema}"));
        }
        value.as_array().into_iter().flatten().try_for_each(|item| self.validate_value(&schema["items"], item))?;
        value.as_object().into_iter().flatten().try_for_each(|(name, item)| {
            let schema = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
            self.validate_value(schema, item).map_err(|error| format!("{name}: {error}"))
        })
    }

    #[track_caller]
    fn assert_response(&self, operation: &Value, status: u16, response: &Response) {
        assert_eq!(response.status, status, "{} {response:#?}", operation["operationId"]);
        let responses = &operation["responses"];
        let response_spec = self.resolve_ref(responses.get(status.to_string()).unwrap_or(&responses["default"]));
        let media_type = response.get_header("content-type").unwrap().split(';').next().unwrap();
        let body = serde_json::from_str(&response.body).unwrap_or_else(|_| json!(response.body));
        assert_eq!(
            self.validate_value(&response_spec["content"][media_type]["schema"], &body),
            Ok(()),
            "{}",
            operation["operationId"]
        );
    }

    /// Returns the example values of the query parameters of `operation` that `parameter_set` selects. A
    /// boolean or an integer needs no example.
    fn get_examples(&self, operation: &Value, parameter_set: ParameterSet) -> Map<String, Value> {
        let parameters =
            operation["parameters"].as_array().unwrap().iter().map(|parameter| self.resolve_ref(parameter));
        let selected = parameters.filter(|parameter| {
            parameter["in"] == "query" && (parameter_set == ParameterSet::All || parameter["required"] == true)
        });
        let get_example = |schema: &Value| match &schema["examples"][0] {
            Value::Null if schema["type"] == "array" => schema["items"]["examples"].clone(),
            Value::Null if self.validate_value(schema, &json!(true)).is_ok() => json!(true),
            Value::Null => json!(1),
            example => example.clone(),
        };
        selected
            .map(|parameter| (parameter["name"].as_str().unwrap().into(), get_example(&parameter["schema"])))
            .collect()
    }
}

fn build_url(path: &str, parameters: &Map<String, Value>) -> String {
    let mut url = path.replace("{id}", "0") + "?";
    for (name, value) in parameters {
        for item in value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]) {
            let text = item.as_str().map_or_else(|| item.to_string(), String::from);
            url += &format!("{name}={}&", text.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>());
        }
    }
    url
}

#[test]
fn every_operation_conforms_to_the_spec() {
    let server = Server::from_pgn(GAMES);
    let spec = OpenApiSpec(server.get("/openapi.json").expect_json(200));
    assert_eq!(spec.0["info"]["version"], env!("CARGO_PKG_VERSION"));
    for (path, methods) in spec.0["paths"].as_object().unwrap() {
        for parameter_set in [ParameterSet::Required, ParameterSet::All] {
            let examples = spec.get_examples(&methods["get"], parameter_set);
            let response = server.get(&build_url(path, &examples));
            spec.assert_response(&methods["get"], 200, &response);
            let post_response = server.post(&path.replace("{id}", "0"), json!(examples));
            let Some(post) = methods.get("post") else {
                assert_eq!(post_response.status, 405, "{path}");
                continue;
            };
            let body = &post["requestBody"]["content"]["application/json"]["schema"];
            assert_eq!(spec.validate_value(body, &json!(examples)), Ok(()));
            spec.assert_response(post, 200, &post_response);
            assert_eq!(post_response.body, response.body);
        }
    }
    let search = &spec.0["paths"]["/api/search"]["get"];
    spec.assert_response(search, 400, &server.get("/api/search?q=mat"));
}

#[test]
fn every_documented_path_and_accepted_parameter_is_in_the_spec() {
    let server = Server::from_pgn(GAMES);
    let spec = OpenApiSpec(server.get("/openapi.json").expect_json(200));
    let table_rows = include_str!("../../../docs/server.md").lines().filter_map(|line| line.strip_prefix("| `/"));
    let paths = Vec::from_iter(table_rows.map(|row| format!("/{}", row.split('`').next().unwrap())));
    assert!(paths.len() > 5, "{paths:?}");
    for path in paths {
        let methods = &spec.0["paths"][&path];
        assert!(methods.is_object(), "{path} is missing from the OpenAPI specification");
        if methods.get("post").is_some() {
            // The error for an unknown parameter lists the known parameters.
            let error = server.get(&format!("{path}?unknown=1")).expect_json(400)["error"].take();
            let known = error.as_str().unwrap().split_once("expected").unwrap().1.split('`').skip(1).step_by(2);
            let described = spec.get_examples(&methods["get"], ParameterSet::All);
            assert_eq!(BTreeSet::from_iter(known), described.keys().map(String::as_str).collect(), "{path}");
        }
    }
}
