from retro_pipeline.cli.app import main

main()
