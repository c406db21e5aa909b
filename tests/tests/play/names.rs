//! Two players with one name.

use hindsight_game::level::Level;
use hindsight_net::transport::LinkProfile;
use hindsight_tests::VirtualMatch;

#[test]
fn the_second_of_one_name_gets_its_number_and_a_ban_still_covers_the_name_it_gave() {
    let mut game = VirtualMatch::new(VirtualMatch::setup(Level::field(24.0, 1)));
    let join = |game: &mut VirtualMatch| {
        game.join(LinkProfile::PERFECT, |setup| setup.net.name = "ann".into());
        game.run(1.0);
    };
    let names = |game: &VirtualMatch| -> Vec<String> {
        game.server.links().members.iter().map(|member| member.name.clone()).collect()
    };
    join(&mut game);
    join(&mut game);
    assert_eq!(names(&game), ["ann", "ann (2)"]);

    let second = game.server.links().members.iter().last().unwrap().client;
    game.server.ban(second);
    join(&mut game);
    assert_eq!(names(&game), ["ann"]);
}
