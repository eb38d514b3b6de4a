_target_: my_models.list_drills
about: Practice clips, named <player>-<action>-<take>.mp4.
