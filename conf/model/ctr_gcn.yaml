about: The late fusion of three compact CTR-GCNs, on joints, bones and motion.
members: [ctr_gcn_joint, ctr_gcn_bone, ctr_gcn_motion]
