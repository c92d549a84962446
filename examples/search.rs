//! Prints the first matches of a query: `cargo run --example search sample/classics.parquet queen_sacrifice`.

use aixq::{Index, Query, game::TextHeader};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, query_text] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: search INDEX QUERY".into());
    };
    let index = Index::open(path)?;
    let query = Query::parse(query_text)?;
    let search = index.search(&query);
    println!("{} games", search.count()?);
    for row in search.limit(10).rows()?.iter() {
        let white = row.text(TextHeader::White)?;
        let black = row.text(TextHeader::Black)?;
        println!("{} - {}: {}", white.unwrap_or("?"), black.unwrap_or("?"), row.fen()?);
    }
    Ok(())
}
