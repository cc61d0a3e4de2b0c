fieldloom_layer(optics_schedule USES core optics optics_tracer optics_look PRIVATE TBB::tbb TEST_LINKS TBB::tbb)
