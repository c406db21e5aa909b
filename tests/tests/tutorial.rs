//! The tutorial shows the program that net's tests run.

#[test]
fn the_tutorials_blocks_are_the_tutorial_example() {
    let page = include_str!("../../docs/tutorial.md").replace('\r', "");
    let blocks = page.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next());
    let example = include_str!("../../net/examples/tutorial.rs").replace('\r', "");
    assert_eq!(blocks.collect::<Vec<_>>().join("\n"), example);
}
