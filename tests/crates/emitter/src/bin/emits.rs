//! Uses the cache, with nobody listening.

fn main() {
    let (mut known, count) = (Vec::new(), std::env::args().count() as u32);
    let squares = [count + 2, count + 2].map(|key| wakeline_emitter::square(&mut known, key));
    println!("{squares:?}");
}
