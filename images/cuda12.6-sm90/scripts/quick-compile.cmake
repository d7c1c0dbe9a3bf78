# Shortens the compile of llama.cpp. It names files of the releases that data/llama_cpp.yaml lists for it.
# Its text is part of the wheel's name.

# Takes the sources that match out of the target, and puts their paths into `result`.
function(take_sources target pattern result)
    get_target_property(sources ${target} SOURCES)
    get_target_property(folder ${target} SOURCE_DIR)
    set(taken ${sources})
    list(FILTER taken INCLUDE REGEX "(^|/)(${pattern})[.]c(pp)?$")
    if (NOT taken)
        message(FATAL_ERROR "${target} has no source that matches ${pattern}")
    endif()
    list(REMOVE_ITEM sources ${taken})
    set_target_properties(${target} PROPERTIES SOURCES "${sources}")
    list(TRANSFORM taken PREPEND "${folder}/" REGEX "^[^/]")
    set(${result} ${taken} PARENT_SCOPE)
endfunction()

# Most of a small file's time goes into the same headers and templates, which one unit compiles once.
function(compile_together target name level pattern)
    take_sources(${target} "${pattern}" sources)
    list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"\n")
    set(unit "${CMAKE_BINARY_DIR}/${target}-${name}.cpp")
    file(WRITE "${unit}" ${sources})
    target_sources(${target} PRIVATE "${unit}")
    set_source_files_properties("${unit}" TARGET_DIRECTORY ${target} PROPERTIES COMPILE_OPTIONS "${level};-w")
endfunction()

function(take_objects variant donor pattern)
    take_sources(ggml-cpu-${variant} "${pattern}" unused)
    set(objects "$<TARGET_OBJECTS:ggml-cpu-${donor}>")
    target_sources(ggml-cpu-${variant} PRIVATE "$<FILTER:${objects},INCLUDE,/(${pattern})[.]c(pp)?[.]o$>")
endfunction()

function(shorten_cpu_variants)
    # These files have no code for VNNI, VBMI, BF16 or AMX, which is all that the variant adds to its donor.
    set(common "ggml-cpu/(binary-ops|hbm|ops|quants|repack|tiled/tiled|traits|unary-ops)")
    take_objects(alderlake haswell "${common}")
    foreach (variant icelake zen4 sapphirerapids)
        take_objects(${variant} skylakex "${common}")
    endforeach()
    # Without AMX, these files are empty.
    foreach (variant x64 sandybridge haswell skylakex icelake zen4 alderlake)
        take_sources(ggml-cpu-${variant} "amx/(amx|mmq)" unused)
    endforeach()
    # Weights are repacked only from AVX2 on, and the kernels for that are in arch/x86. This file's own are never run.
    take_objects(sandybridge x64 "ggml-cpu/repack")
    get_target_property(folder ggml-cpu-x64 SOURCE_DIR)
    set_source_files_properties("${folder}/ggml-cpu/repack.cpp" TARGET_DIRECTORY ggml-cpu-x64
        PROPERTIES COMPILE_OPTIONS -O2)
endfunction()

# What works on each token, pixel or sample keeps -O3. What reads a model's file or lists its layers does not need it.
function(shorten_libraries)
    compile_together(llama tables -O0 "unicode-data")
    compile_together(llama loading -O1 "llama-(adapter|arch|chat|impl|io|mmap|model-loader|model-saver|quant)|llama")
    compile_together(llama model -O1 "llama-model")
    compile_together(llama memory -O3 "llama-(kv-cache|memory)(-iswa|-dsa|-dsa-iswa|-msa|-hybrid.*|-recurrent)?")
    compile_together(llama running -O3 "llama-(batch|context|cparams|graph|hparams|moe-cache)")
    # In three parts, to keep several cores busy.
    compile_together(llama models-a -O1 "models/[a-f][^/]*")
    compile_together(llama models-g -O1 "models/[g-l][^/]*")
    compile_together(llama models-m -O1 "models/[m-z][^/]*")
    compile_together(mtmd models -O1 "models/[^/]*")
    compile_together(mtmd loading -O1 "mtmd-(model|graph)")
endfunction()

cmake_language(DEFER CALL shorten_cpu_variants)
cmake_language(DEFER CALL shorten_libraries)
