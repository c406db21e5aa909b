//! The drawn eye keeps an even speed at any tick rate.

use hindsight_tests::{scenario_file, watch};
use hindsight_tools::lab::Step;

#[test]
fn a_steady_run_is_drawn_within_three_percent_of_its_speed_in_every_frame() {
    for (rate, fps) in [(10, 59.94), (10, 144.0), (15, 59.94), (20, 75.0), (30, 59.94), (60, 59.94)]
    {
        let scenario = scenario_file("judder.toml", |text| {
            let text = text.replace("tick_rate = 10", &format!("tick_rate = {rate}"));
            text.replace("59.94", &format!("{fps:?}")).replace("seconds = 3", "seconds = 20")
        });
        let mut places = Vec::new();
        watch(&scenario, |lab, step, time| {
            let is_counted = step == Step::Frame(0) && (0.5..20.0).contains(&time);
            places.extend(is_counted.then(|| lab.actors[0].client.frame().camera.eye.z));
        });
        let errors = places.windows(2).map(|pair| ((pair[0] - pair[1]) * fps / 6.0 - 1.0).abs());
        let worst = errors.fold(0.0, f32::max);
        assert!(places.len() > 1000 && worst < 0.03, "{rate} Hz, {fps} fps: {worst}");
    }
}
