# Only its headers: binaural loads the library when it reads a head.
find_path(WFX_NETCDF_INCLUDE netcdf.h REQUIRED DOC "The folder of netcdf.h")

add_library(wfx_effects STATIC
  amp/amp.c amp/cpu.c amp/gpu.c amp/gpu_steps.c amp/lstm_cpu.c amp/nam.c amp/nam_json.c
  amp/read_lstm.c amp/read_wavenet.c amp/reader.c amp/reference.c amp/self_test.c amp/wavenet_cpu.c
  apo/apo.c apo/channel_names.c apo/config.c apo/devices.c apo/members.c apo/survey.c
  apo/windows_path.c
  binaural/bass.c binaural/binaural.c binaural/diffuse_field.c binaural/equalize.c binaural/head.c
  binaural/hesuvi_filter.c binaural/netcdf_file.c binaural/paths.c binaural/rings.c binaural/sofa.c
  binaural/sofa_filter.c binaural/sofa_ring.c binaural/speakers.c binaural/turn.c
  binaural/turn_cpu.c binaural/turn_gpu.c binaural/turn_reference.c
  builtin.c
  channels/channels.c
  common/glides.c common/pairing.c common/reverberation.c common/self_test.c
  compressor/compressor.c
  convolve/bands.c convolve/convolve.c convolve/layout.c convolve/level.c convolve/onset.c
  convolve/paths.c convolve/spectrum.c convolve/storage.c convolve/trim.c
  convolver/cpu.c convolver/direct.c convolver/filter_cut.c convolver/filter_share.c
  convolver/gpu.c convolver/gpu_batch.c convolver/gpu_filter.c convolver/twiddles.c
  convolver/gpu_plan.c convolver/gpu_twiddles.c
  convolver/history.c convolver/impulse.c convolver/partition.c convolver/reference.c
  crossover/crossover.c
  deesser/cpu.c deesser/deesser.c deesser/reference.c
  delay/delay.c delay/heads.c delay/interpolator.c delay/paths.c
  convolver/self_test.c convolver/spectra.c convolver/split.c convolver/stagger_gpu.c
  eq/cascade.c eq/cascade_cpu.c eq/cascade_reference.c eq/coefficients.c eq/eq.c eq/filter_line.c
  eq/graphic.c eq/heading.c eq/scanner.c eq/series.c eq/settings.c eq/sweep.c eq/table.c
  eq/filter_commands.c eq/settings_file.c eq/warnings.c
  gain/gain.c
  gate/gate.c
  limiter/cpu.c limiter/limiter.c limiter/reference.c
  matrix/copy.c matrix/matrix.c
  noise/noise.c
  plate/cpu.c plate/gpu.c plate/loudness.c plate/model.c plate/plate.c plate/reference.c
  plate/cpu_convolution.c plate/cpu_modes.c plate/response.c
  plate/self_test.c plate/tiles.c plate/tuning.c
  reverb/absorption.c reverb/cpu.c reverb/gpu.c reverb/network.c reverb/reference.c reverb/reverb.c
  reverb/self_test.c reverb/table.c reverb/tuning.c
  room/images.c room/loudness.c room/render_cpu.c room/render_gpu.c room/render_reference.c
  room/room.c room/self_test.c room/shoebox.c room/subbands.c)
target_link_libraries(wfx_effects PUBLIC wfx_abi PRIVATE wfx_dsp wfx_gpu_programs ${CMAKE_DL_LIBS})
target_link_libraries(wfx_effects PUBLIC PkgConfig::JANSSON)
target_include_directories(wfx_effects SYSTEM PRIVATE ${WFX_NETCDF_INCLUDE})
