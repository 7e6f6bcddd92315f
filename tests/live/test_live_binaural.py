"""A head tracker turns binaural over OSC."""

import heads
import sound


def test_a_tracker_turns_the_head_to_each_speaker_of_a_hesuvi_file(rig, port, osc):
    file = heads.write_hesuvi("head.wav")
    rig.start(f"--sync --channels 1 binaural hrir=head.wav --control {port}")
    rig.feed(sound.noise(1000), 2)
    rig.assert_sounds_like(file[:, [6, 13]])
    for yaw, ears in [(30, [8, 7]), (135, [12, 11]), (-135, [4, 5])]:
        osc(f"/binaural/yaw f {yaw}")
        rig.wait_for(f"binaural.yaw={yaw}")
        rig.assert_sounds_like(file[:, ears])
