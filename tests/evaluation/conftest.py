from baselines.fixtures import (  # noqa: F401
    corpus,
    generate_sentences,
    run_cli,
    use_temporary_workspace,
    write_file,
)
