// Nodes as R bnlearn, GeNIe and MSBN write them.
belief network "garden"
properties { type author = string, "who {made} it"; }
node rain {
  type : discrete [ 2 ] = { "no", "yes" };
}
node season
{
  name : "Season; \"of the year\"";
  type : discrete[3] =
  {
    "spring", "summer", "fall"
  };
  position : (10, 20);
}
node grass { type = discrete[2] { "dry", "wet" }; /* no colons */ }
probability ( rain ) {
   0.7, 0.3;
}
probability(season) { 0.2, .5, 3E-1; }
probability ( grass | rain, season ) {
  (0, 0) : 0.9, 0.1;
  (1, 0) : 1.5E-4, 0.99985;
  (0, 1) = 0.8, 0.2;
  (1, 1) : 0.35, 0.65;
  (1, 2) : 1e-12, 0.999999999999;
  default : 1., 0;
}
