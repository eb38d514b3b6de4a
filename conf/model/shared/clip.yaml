frames: ${video.frames}
size: ${video.size}
focus: ${video.focus}
