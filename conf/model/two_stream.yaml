about: The late fusion of a network on RGB and one on flow, or of any other members.
members: [cnn3d_lstm, optical_flow_net]
