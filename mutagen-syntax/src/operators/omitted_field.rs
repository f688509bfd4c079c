use super::prelude::*;
use quote::ToTokens;

pub const OPERATOR: Operator = Operator {
    name: "omitted_field",
    family: "statements",
    planted: Planted::ByDefault,
    about: "a field left out of a struct, so that it comes from the base",
    example: ("Self { width, ..self }", "Self { ..self }"),
    advice: "Assert on this field, in a case where the base has another value.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(Expr::Struct(syn::ExprStruct {
        fields,
        rest: Some(_),
        ..
    })) = site.expr()
    else {
        return vec![];
    };
    let omitted = |with_comma: syn::punctuated::Pair<&syn::FieldValue, _>| {
        let field = *with_comma.value();
        // A field with attributes may be compiled out.
        (field.attrs.is_empty() && !site.function.may_fix_a_type(&field.expr)).then(|| {
            Mutation::new(edit!(with_comma =>), Guard::Replace, Tier::Flow)
                .labelled(field.member.to_token_stream().to_string())
        })
    };
    fields.pairs().filter_map(omitted).collect()
}

table! {
    "S { a, b: c, #[cfg(unix)] d, ..base }" => ["a, →", "b: c, →"],
    "let v = vec![]; S { v, ..base }" => [],
    "S { a }" => [],
}
